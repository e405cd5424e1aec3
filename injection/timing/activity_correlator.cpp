#include "timing/activity_correlator.hpp"

#include <algorithm>

#include "state/open_ranges.hpp"

namespace flopstat {
namespace {

// More than `is_held_up` lets wait: the records have stopped coming.
constexpr std::size_t too_many = 1U << 21U;

// The driver may run a graph's copy and memset nodes as kernels of its own.
bool is_drivers_copy(std::string_view symbol) {
  return symbol.starts_with("memcpy") || symbol.starts_with("memset");
}

bool file_untraced(const ActivityCorrelator::Launch& launch) {
  const bool is_filed =
      launch.untraced_at != 0 &&
      launch.stats->add_untraced(*launch.launch_group, static_cast<double>(launch.untraced_at) * 1e-9);
  if (is_filed) launch.launch_group->add_stack(launch.stack);
  return is_filed;
}

void add_lost(const ActivityCorrelator::Launch& launch) {
  launch.launch_group->add_lost();
  launch.launch_group->add_stack(launch.stack);
  if (launch.probed == nullptr) return;
  launch.probed->state = ProbedLaunch::State::lost;
  ++launch.launch_group->successor().probing.lost;
}

// The kernels that one launches have no records, and its own ends before them.
std::optional<double> seconds_of(const KernelRun& run, const LaunchGroup& launch_group) {
  return launch_group.kernel().code.launches_kernels ? std::nullopt : run.seconds;
}

void add_node(ReplayPattern& pattern, const KernelRun& run, const ActivityCorrelator::Launch& launch) {
  if (launch.launch_group == nullptr || launch.probed != nullptr) {
    pattern.spoil();
  } else {
    pattern.add({launch.launch_group, run.start, seconds_of(run, *launch.launch_group)});
  }
}

// A copy's record does not say whether it is a node's.
void drop_node_times(Records& records) {
  for (KernelRun& run : records.runs) {
    if (run.in_graph) run.seconds.reset();
  }
  for (Copy& copy : records.copies) copy.seconds.reset();
}

void file_range_events(const open_ranges::Events& taken, Devices& devices) {
  for (auto& [ordinal, device] : devices) {
    RangeClock& clock = device.stats.steps().ranges();
    if (taken.lacks_some) clock.give_up();
    for (const RangeEvent& event : taken.events) clock.add(event);
  }
}

}  // namespace

void ActivityCorrelator::expect(std::uint32_t correlation, Launch launch) {
  const Queued queued{.launch = launch, .correlation = correlation};
  if (queue_.push(queued)) return;
  take_launches();
  take(queued);
}

void ActivityCorrelator::take(const Queued& queued) {
  const Launch& launch = queued.launch;
  if (queued.is_repeat && launch.launch_group != nullptr) {
    launch.launch_group->add_repeat(launch.untraced_at == 0, queued.threads);
    ++repeats_;
  }
  in_flight_.add(queued.correlation) = launch;
}

bool ActivityCorrelator::take_launches(const GiveWay& give_way) {
  while (queue_.drain([&](const Queued& queued) { take(queued); }, short_step) == short_step) {
    if (!give_way()) return false;
  }
  if (in_flight_.size() >= too_many) give_up_on_taken();
  return true;
}

void ActivityCorrelator::expect_replay(std::uint32_t correlation, DeviceStats& stats,
                                       std::shared_ptr<const GraphLayout> layout) {
  if (replays_.size() == too_many) give_up();
  if (!sampler_.discards(correlation)) graph_copies_.expect(layout->graph(), correlation);
  replays_[correlation] = {&stats, std::move(layout), tracer_.now()};
}

void ActivityCorrelator::expect_unhooked(std::uint32_t correlation, std::optional<RangeId> range) {
  has_had_unhooked_ = true;
  if (range == no_range && !files_only_expected_) return;
  constexpr std::size_t deeper_than_any_queue = 1U << 16U;
  if (unhooked_.size() == deeper_than_any_queue) unhooked_.erase(unhooked_.begin());
  unhooked_[correlation] = range;
}

std::optional<ActivityCorrelator::Launch> ActivityCorrelator::launch_of(const KernelRun& run) {
  if (!run.in_graph) {
    if (const std::optional<Launch> expected = in_flight_.take(run.correlation)) return expected;
  }
  if (gave_up_) return std::nullopt;  // it may be in the stats already, as lost
  const auto device = devices_.find(run.device);
  if (device == devices_.end()) return std::nullopt;
  const auto unhooked = unhooked_.find(run.correlation);
  if (files_only_expected_ && unhooked == unhooked_.end() && !replays_.contains(run.correlation))
    return std::nullopt;
  const std::optional<RangeId> range = unhooked == unhooked_.end() ? no_range : unhooked->second;
  if (const std::optional<std::string_view> original = original_of(run.symbol); original && run.in_graph) {
    LaunchGroup& launch_group = device->second.probed_nodes(*original, run.geometry);
    ++launch_group.node_sums->launches;
    device->second.stats.probed_replays().recorded(run.correlation);
    const auto replay = replays_.find(run.correlation);
    const RangeId in = replay != replays_.end() ? replay->second.layout->range() : range.value_or(no_range);
    return Launch{&device->second.stats, &device->second.stats.launch_in(launch_group, in)};
  }
  if (!device->second.wanted || !selection_.wants_kernel(run.symbol) || !range) {
    return Launch{&device->second.stats, nullptr};
  }
  const SkipReason skip_reason = run.in_graph ? SkipReason::graph : SkipReason::legacy_launch;
  LaunchGroup& launch_group = device->second.unhooked_launch_group(run.symbol, run.geometry, skip_reason);
  return Launch{&device->second.stats, &device->second.stats.launch_in(launch_group, *range)};
}

void ActivityCorrelator::file(const KernelRun& run, std::optional<Launch> launch) {
  if (ReplayPattern* pattern = run.in_graph ? sampler_.pattern_for(run.correlation) : nullptr)
    add_node(*pattern, run, launch.value_or(Launch{}));
  if (!launch || launch->stats == nullptr) return;
  if (run.seconds && run.symbol != nullptr) selection_.add_time(run.correlation, run.start, *run.seconds);
  if (launch->launch_group == nullptr) {
    selection_.add_left_out();
    if (launch->left_out_seconds != nullptr) *launch->left_out_seconds = run.seconds.value_or(0);
  } else if (run.seconds && launch->probed != nullptr) {
    launch->stats->end_probed(*launch->probed, run.start, *run.seconds);
    launch->launch_group->add_stack(launch->stack);
  } else if (const std::optional<double> seconds = seconds_of(run, *launch->launch_group)) {
    launch->stats->add_time(*launch->launch_group, run.start, *seconds);
    launch->launch_group->add_stack(launch->stack, seconds);
  } else {
    add_lost(*launch);
  }
}

bool ActivityCorrelator::file_node(KernelRun run, Replay& replay) {
  // After a graph has been measured as a whole, some of its records can have absurd times.
  constexpr double clock_slack = 0.05;
  if (run.seconds > run.delivered - replay.launched + clock_slack) run.seconds.reset();
  Graph& graph = replay.layout->graph();
  const std::optional<std::string_view> original = original_of(run.symbol);
  LaunchGroup* launch_group = replay.layout->find(original.value_or(run.symbol), run.geometry, run.node);
  ProbedLaunch* const probed = original && launch_group != nullptr
                                   ? replay.stats->probed_replays().take_node(run.correlation, *launch_group)
                                   : nullptr;
  if (original && probed == nullptr) launch_group = nullptr;  // it adds to a sum over all launches
  file(run, launch_group != nullptr ? Launch{replay.stats, launch_group, nullptr, probed} : launch_of(run));
  if (launch_group == nullptr && graph.moves_memory && is_drivers_copy(run.symbol)) return false;
  graph.has_unknown_nodes |= launch_group == nullptr;

  replay.seconds =
      replay.seconds && run.seconds ? std::optional(*replay.seconds + *run.seconds) : std::nullopt;
  if (++replay.records < replay.layout->size()) return false;
  file({.start = replay.launched, .seconds = replay.seconds}, Launch{replay.stats, &graph.replays});
  graph.has_news |= replay.seconds.has_value();
  return true;
}

void ActivityCorrelator::file_run(const KernelRun& run) {
  const auto replay = run.in_graph ? replays_.find(run.correlation) : replays_.end();
  if (replay == replays_.end()) {
    file(run, launch_of(run));
  } else if (file_node(run, replay->second)) {
    replays_.erase(replay);
    sampler_.note_complete(run.correlation);
  }
}

void ActivityCorrelator::file_copy(const Copy& copy) {
  if (own_streams_.contains(copy.stream) || !selection_.wants_copy(copy.correlation)) return;
  if (files_only_expected_ && copy.start < static_cast<double>(origin_) * 1e-9) return;
  const auto own = own_copies_.find(static_cast<std::size_t>(copy.bytes));
  if (copy.route == Route::within_device && own != own_copies_.end()) {
    if (--own->second == 0) own_copies_.erase(own);
    return;
  }
  const ReplayPattern::Copy transfer{copy.device, copy.route, copy.bytes, copy.start, copy.seconds};
  add_transfer(transfer);
  graph_copies_.add(copy.correlation, transfer);
  if (ReplayPattern* pattern = sampler_.pattern_for(copy.correlation)) pattern->add(transfer);
  if (const auto device = devices_.find(copy.device); device != devices_.end() && copy.seconds)
    device->second.stats.add_copy(copy.route, copy.start, *copy.seconds);
}

void ActivityCorrelator::add_transfer(const ReplayPattern::Copy& copy) {
  Transfers& sum = transfers_[copy.device][copy.route];
  // One without a time is taken to be as fast as those before it.
  sum.seconds += copy.seconds.value_or(sum.bytes > 0 ? copy.bytes * sum.seconds / sum.bytes : 0);
  sum.bytes += copy.bytes;
  ++sum.copies;
  copy_seconds_ += copy.seconds.value_or(0);
}

std::optional<EnumArray<Route, Transfers>> ActivityCorrelator::transfers(int device) const {
  // Where launches lack their records, copies may too.
  if (!tracer_.traces_copies() || lacks_copies_ || gave_up_ || node_ends_ == NodeEnds::in_doubt)
    return std::nullopt;
  return transfers_.contains(device) ? transfers_.at(device) : EnumArray<Route, Transfers>{};
}

bool ActivityCorrelator::open_records(const GiveWay& give_way) {
  while (!unopened_.empty()) {
    Records records = std::move(unopened_.front());
    unopened_.pop_front();
    sampler_.discard_from(records);
    if (node_ends_ == NodeEnds::in_doubt) drop_node_times(records);
    stream_order_.take_out_waits(records.runs);
    for (const Copy& copy : records.copies) file_copy(copy);
    if (!records.runs.empty()) unfiled_.push_back({std::move(records.runs)});
    if (!give_way()) return false;
  }
  return true;
}

// In the order of their launches, so that an untraced one follows the kernel before it, whichever thread
// launched that, and takes the durations of the latest stretch.
bool ActivityCorrelator::file_runs(const GiveWay& give_way) {
  while (!unfiled_.empty()) {
    const auto batch = std::ranges::min_element(unfiled_, {}, &Batch::next);
    std::uint32_t others_next = UINT32_MAX;
    for (const Batch& other : unfiled_) {
      if (&other != &*batch) others_next = std::min(others_next, other.next());
    }
    const std::size_t end = std::min(batch->filed + short_step, batch->runs.size());
    while (batch->filed < end && batch->next() <= others_next && file_untraced_before(batch->next()))
      file_run(batch->runs[batch->filed++]);
    if (batch->filed == batch->runs.size()) unfiled_.erase(batch);
    if (!give_way()) return false;
  }
  return true;
}

bool ActivityCorrelator::file_repeats(ReplaySampler::Awaits awaits, const GiveWay& give_way) {
  while (const std::optional<ReplaySampler::Repeat> repeat = sampler_.file_next(awaits)) {
    replays_.erase(repeat->correlation);
    lacks_copies_ |= !repeat->is_timed;  // it may not have run
    for (const ReplayPattern::Copy& copy : repeat->pattern->copies()) add_transfer(copy);
    if (!give_way()) return false;
  }
  return true;
}

bool ActivityCorrelator::file_untraced_before(std::uint32_t correlation) {
  return in_flight_.offer_before(correlation, file_untraced, short_step);
}

bool ActivityCorrelator::collect(const GiveWay& give_way) {
  // Records first, so that all their launches are in the queue.
  std::ranges::move(tracer_.take_records(), std::back_inserter(unopened_));
  if (!take_launches(give_way) || !open_records(give_way) || !file_runs(give_way) ||
      !file_repeats(ReplaySampler::Awaits::more_records, give_way))
    return false;
  const std::uint32_t first_awaited =
      in_flight_.first_where([](const Launch& launch) { return launch.untraced_at == 0; });
  while (!file_untraced_before(first_awaited)) {
    if (!give_way()) return false;
  }
  in_flight_.compact();
  if (!devices_.empty())
    file_range_events(open_ranges::take_events(tracer_.nanoseconds() - origin_), devices_);
  return std::ranges::all_of(devices_, [&](auto& each) { return each.second.stats.digest(give_way); });
}

bool ActivityCorrelator::is_held_up() const {
  constexpr std::size_t several_full_queues = 4096;
  constexpr std::size_t much_memory = std::size_t{256} << 20U;
  return in_flight_.size() + replays_.size() > several_full_queues * devices_.size() &&
         tracer_.lent_bytes() > much_memory;
}

void ActivityCorrelator::begin_again(std::int64_t origin) {
  open_ranges::take_events(0);
  origin_ = origin;
  transfers_.clear();
  gave_up_ = lacks_copies_ = has_had_unhooked_ = false;
  node_ends_ = NodeEnds::safe;
}

void ActivityCorrelator::give_up() {
  take_launches();
  give_up_on_taken();
}

void ActivityCorrelator::give_up_on_taken() {
  file_repeats(ReplaySampler::Awaits::nothing);
  in_flight_.offer_before(UINT32_MAX, file_untraced);
  in_flight_.for_each([&](const Launch& launch) {
    if (launch.launch_group != nullptr) add_lost(launch);
    gave_up_ = true;
  });
  std::set<Graph*> graphs;
  for (const auto& [correlation, replay] : replays_) {
    graphs.insert(&replay.layout->graph());
    replay.layout->graph().replays.add_lost();
  }
  for (Graph* graph : graphs) graph->give_up();
  gave_up_ |= !replays_.empty();
  in_flight_.clear();
  replays_.clear();
}

std::optional<double> ActivityCorrelator::traced_until(const DeviceStats& stats) {
  take_launches();
  // A counted launch has no record: its time comes with its counts.
  bool awaited = blocking_.belongs_to(stats) ||
                 std::ranges::any_of(replays_, [&](const auto& each) { return each.second.stats == &stats; });
  in_flight_.for_each(
      [&](const Launch& launch) { awaited |= launch.stats == &stats && launch.launch_group != nullptr; });
  return awaited ? std::optional(stats.busy_until()) : std::nullopt;
}

double ActivityCorrelator::backlog(const DeviceStats& stats) {
  take_launches();
  double seconds = 0;
  in_flight_.for_each([&](const Launch& launch) {
    if (launch.stats != &stats) return;
    if (launch.launch_group == nullptr) {
      seconds += *launch.left_out_seconds;
    } else if (const LaunchGroup& launch_group = launch.launch_group->successor();
               !launch_group.kernel().never_counted ||
               (launch_group.kernel().never_counted == SkipReason::no_counters &&
                !launch_group.kernel().code.waits)) {
      seconds += launch_group.last_seconds.value_or(0);
    }
  });
  for (const auto& [correlation, replay] : replays_) {
    const Graph& graph = replay.layout->graph();
    if (replay.stats == &stats && !graph.whole.never_counted)
      seconds += graph.replays.last_seconds.value_or(0);
  }
  return seconds;
}

}  // namespace flopstat
