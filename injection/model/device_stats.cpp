// Files a device's times and counts, and learns from them what is still needed.
#include "model/device_stats.hpp"

#include <bit>
#include <utility>

#include "common/symbols.hpp"
#include "model/hash.hpp"
#include "model/ignored_arguments.hpp"
#include "model/needs.hpp"
#include "model/size_needs.hpp"

namespace flopstat {
namespace {

void draw_a_launch(LaunchGroup& launch_group) {
  Needs& needs = launch_group.needs;
  // Counting again wherever the duration hops can fall in step with the program's loop.
  if (launch_group.is_erratic() && std::exchange(needs.recount, false)) needs.for_flops = 0;
  if (needs.for_flops != 0) return;
  needs.drawn_launch = launch_group.random_sample ? launch_group.random_sample->next().value_or(0) : 1;
  launch_group.review_draw();
}

}  // namespace

Kernel& DeviceStats::add_kernel(std::string symbol, CodeTraits code,
                                std::optional<SkipReason> never_counted) {
  if (kernels_.size() > max_kernels) return kernels_.back();
  Kernel& kernel = kernels_.emplace_back();
  kernel.overflow.kernel = &kernel;
  const bool catch_all = kernels_.size() > max_kernels;
  kernel.symbol = catch_all ? "(other kernels)" : std::move(symbol);
  kernel.is_named_as_helper = is_library_helper(kernel.symbol);
  kernel.code = catch_all ? CodeTraits::unknown() : code;
  kernel.never_counted = catch_all ? SkipReason::too_rare : never_counted;
  return kernel;
}

void DeviceStats::update_needs(LaunchGroup& launch_group) const {
  if (chip_ == nullptr) return;
  launch_group.needs = needs_of(launch_group, *chip_);
  if (joinable_) return;
  const KernelProbing& probing = launch_group.kernel().probing;
  launch_group.needs.is_extra =
      has_probes_ && (launch_group.shape->call || (probing.gives_flops() && !probing.lacks_integers));
  // The host, and not this kernel's bound, is then what matters.
  constexpr double worth_a_pause = 0.02;
  if (is_host_bound_ && launch_group.needs.is_extra &&
      launch_group.total_seconds() <= worth_a_pause * gpu_seconds_)
    launch_group.needs = {.is_extra = true, .urgent = false};
  spare_by_size(launch_group, gpu_seconds_, budget_used_);
  if (sizes_keep_changing_) spare_hardware_passes(launch_group, gpu_seconds_, budget_used_);
  ask_bytes_for_size_class(launch_group, gpu_seconds_);
  constexpr double worth_a_sample = 0.01;
  if (launch_group.is_sampled_at_random() && launch_group.total_seconds() >= worth_a_sample * gpu_seconds_)
    draw_a_launch(launch_group);
}

void DeviceStats::add_time(LaunchGroup& launch_group, double start, double seconds) {
  start -= origin_;
  LaunchGroup& target = launch_group.successor();
  touch(target, !target.last_seconds);
  if (target.node_sums) {
    target.add_probed(start, seconds, std::nullopt, launch_group.range);
  } else {
    target.add_time(start, seconds, launch_group.range);
  }
  add_busy(target, launch_group.range, start, seconds);
}

bool DeviceStats::add_untraced(LaunchGroup& launch_group, double launched) {
  const double start = std::max(launched - origin_, latest_end_ + (is_host_bound_ ? 0 : usual_gap_));
  LaunchGroup& target = launch_group.successor();
  const std::optional<double> seconds = target.add_between_stretches(start, launch_group.range);
  if (!seconds) return false;
  note_untraced(launch_group, *seconds);
  latest_end_ = start + *seconds;
  latest_is_traced_ = false;
  busy_.add_alone(start, *seconds);
  steps_.log().add(target, launch_group.range, start, *seconds, false);
  add_seconds(target, *seconds);
  return true;
}

void DeviceStats::note_untraced(LaunchGroup& launch_group, double seconds) {
  if (launch_group.untraced_batch.count == 0) with_untraced_.push_back(&launch_group);
  launch_group.untraced_batch.add(seconds);
}

void DeviceStats::place_repeat(const ReplayPattern& pattern, ReplayPattern::Span span) {
  span.end -= origin_;
  const ReplayPattern::Placing placing = pattern.place_in(span);
  for (const auto& [launch_group, start, seconds] : pattern.nodes()) {
    if (!seconds) continue;
    LaunchGroup& target = launch_group->successor();
    const double placed_seconds = *seconds * placing.busy_scale;
    steps_.log().add(target, launch_group->range, pattern.time_in(placing, start), placed_seconds, true);
    add_seconds(target, placed_seconds);
  }
  for (const ReplayPattern::Copy& copy : pattern.copies()) {
    if (!copy.seconds) continue;
    const double start = pattern.time_in(placing, copy.start);
    steps_.log().add_copy(copy.route, start, pattern.time_in(placing, copy.start + *copy.seconds) - start);
  }
  if (placing.seconds > 0)
    busy_.add(placing.start, placing.seconds, pattern.busy_seconds() * placing.busy_scale / placing.seconds);
}

void DeviceStats::add_repeat(const ReplayPattern& pattern, std::optional<ReplayPattern::Span> span,
                             std::uint32_t correlation) {
  const ReplayPattern::Placing placing = span ? pattern.place_in(*span) : ReplayPattern::Placing{};
  // The nodes keep their traced durations, so what those miss goes into the error.
  const double misfit = span && !pattern.fits(*span) ? span->seconds / pattern.seconds() : 1;
  for (const auto& [launch_group, start, seconds] : pattern.nodes()) {
    LaunchGroup& target = launch_group->successor();
    if (target.node_sums) {
      ++target.node_sums->launches;
      probed_replays_.recorded(correlation);
    }
    if (span && seconds) {
      const double placed = pattern.time_in(placing, start) - origin_;
      note_untraced(*launch_group, misfit * target.add_repeat_of(placed, *seconds, launch_group->range));
    } else {
      launch_group->add_lost();
    }
  }
}

void DeviceStats::end_probed(ProbedLaunch& launch, double start, double seconds) {
  start -= origin_;
  launch = {launch.launch_group, ProbedLaunch::State::ended, start, seconds};
  add_busy(launch.launch_group->successor(), launch.launch_group->range, start, seconds);
}

void DeviceStats::add_probed(const ProbedLaunch& launch, const std::optional<Counts>& counts) {
  LaunchGroup& target = launch.launch_group->successor();
  const std::uint64_t must_agree = target.probing.must_agree;
  const bool is_first = !target.probing.repeated;
  target.add_probed(launch.start, launch.seconds, counts, launch.launch_group->range);
  touch(target, is_first || target.probing.must_agree != must_agree);
}

void DeviceStats::add_sample(LaunchGroup& launch_group, double start, Sample sample, std::uint64_t number) {
  start -= origin_;
  LaunchGroup& target = launch_group.successor();
  touch(target, true);
  add_to_size_class(target, sample);
  const auto instructions = sample.passes.find(instruction_pass);
  if (number != 0 && !joinable_ && instructions != sample.passes.end() && target.is_sampled_at_random()) {
    if (!target.random_sample)
      target.random_sample = std::make_unique<RandomSample>(hash_value(std::bit_cast<std::uint64_t>(start)));
    target.random_sample->add(number, only(instructions->second.counts, Group::vector));
  }
  add_busy(target, launch_group.range, start,
           target.add_sample(start, std::move(sample), launch_group.range));
}

void DeviceStats::add_untraced_nodes(Graph& graph, double start) {
  start -= origin_;
  for (auto& [twin, member] : graph.members) {
    for (std::uint64_t node = 0; node < member.nodes; ++node) {
      DurationBucket& bucket = member.launch_group.add_untraced(graph.latest_range);
      const double seconds = bucket.time().mean();
      bucket.timeline.add(start, seconds);
      add_busy(member.launch_group, graph.latest_range, start, seconds);
      start += seconds;
    }
  }
}

void DeviceStats::add_busy(LaunchGroup& launch_group, RangeId range, double start, double seconds) {
  if (launch_group.kernel().is_graph) return;  // its nodes add theirs
  busy_.add(start, seconds);
  steps_.log().add(launch_group, range, start, seconds, true);
  if (std::exchange(latest_is_traced_, true)) note_gap(start - latest_end_);
  latest_end_ = start + seconds;
  add_seconds(launch_group, seconds);
}

// Without these, the gaps between untraced kernels would add up to one stall.
void DeviceStats::note_gap(double seconds) {
  constexpr double longest_in_a_queue = 20e-6;
  constexpr double remembered = 256;
  if (seconds >= 0 && seconds <= longest_in_a_queue) usual_gap_ += (seconds - usual_gap_) / remembered;
}

void DeviceStats::add_seconds(const LaunchGroup& launch_group, double seconds) {
  gpu_seconds_ += seconds;
  if (launch_group.shape->size_class != nullptr) launch_group.shape->size_class->seconds += seconds;
}

void DeviceStats::begin_again(double origin) {
  for (LaunchGroup& launch_group : launch_groups_) launch_group.begin_again();
  for (Graph& graph : graphs_.all()) {
    graph.replays.begin_again();
    for (auto& [twin, member] : graph.members) member.launch_group.begin_again();
  }
  busy_ = {};
  paused_ = {};
  steps_ = {};
  latest_end_ = 0;
  is_host_bound_ = false;
  origin_ = origin;
}

void DeviceStats::touch(LaunchGroup& launch_group, bool new_evidence) {
  if (launch_group.twin != nullptr) return;  // the sampler never sees a node
  if (new_evidence) to_review_.push_back(&launch_group);
  if (launch_group.needs_stale) return;
  launch_group.needs_stale = true;
  touched_.push_back(&launch_group);
}

bool DeviceStats::digest(const GiveWay& give_way) {
  for (LaunchGroup* launch_group : with_untraced_) launch_group->end_untraced_batch();
  with_untraced_.clear();
  while (!to_review_.empty()) {
    review_ignored_arguments(to_review_.front()->successor());
    to_review_.pop_front();
    if (!give_way()) return false;
  }
  while (!touched_.empty()) {
    touched_.front()->needs_stale = false;
    LaunchGroup& target = touched_.front()->successor();
    touched_.pop_front();
    check_against_counters(target);
    update_needs(target);
    target.review_range();
    if (!give_way()) return false;
  }
  steps_.digest();
  ++digests_;
  return true;
}

}  // namespace flopstat
