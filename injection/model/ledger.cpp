#include "model/ledger.hpp"

#include <bit>
#include <limits>

#include "common/symbols.hpp"
#include "model/ignored_arguments.hpp"
#include "model/needs.hpp"
#include "model/size_needs.hpp"
#include "model/tracing_overhead.hpp"

namespace flopstat {
namespace {

std::uint64_t hash_of(const Geometry& geometry) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&geometry), sizeof geometry});
}

Shape& overflow_of_call(Kernel& kernel, const Call& call) {
  Shape& shape = kernel.overflow_of_calls[call.precision];
  if (!shape.call) {
    shape.kernel = &kernel;
    shape.call = std::make_shared<const Call>(Call{.precision = call.precision});
    shape.launches_before_counting = std::numeric_limits<std::uint64_t>::max();
  }
  return shape;
}

}  // namespace

Kernel& Ledger::add_kernel(std::string symbol, CodeTraits code, std::optional<Obstacle> never_counted) {
  if (kernels_.size() > max_kernels) return kernels_.back();
  Kernel& kernel = kernels_.emplace_back();
  kernel.overflow.kernel = &kernel;
  const bool catch_all = kernels_.size() > max_kernels;
  kernel.symbol = catch_all ? "(other kernels)" : std::move(symbol);
  kernel.is_named_as_helper = is_library_helper(kernel.symbol);
  kernel.code = catch_all ? CodeTraits::unknown() : code;
  kernel.never_counted = catch_all ? Obstacle::too_rare : never_counted;
  return kernel;
}

Kind& Ledger::kind_of(Kernel& kernel, const Geometry& geometry, Words& arguments, const Call* call) {
  const std::uint64_t call_key = call == nullptr ? 0 : call->key();
  const bool room = kinds_.size() < max_kinds;
  auto entry = kernel.shapes.find({geometry, call_key});
  if (entry == kernel.shapes.end()) {
    if (!room || kernel.shapes.size() == max_shapes_per_kernel)
      return fold(overflow_for(kernel, geometry, call), key_of(arguments, {}) + hash_of(geometry) + call_key);
    entry = kernel.shapes.try_emplace({geometry, call_key}).first;
    sizes_keep_changing_ |= kernel.shapes.size() > many_shapes;
    entry->second.kernel = &kernel;
    entry->second.geometry = geometry;
    entry->second.learning = !joinable_;
    entry->second.most_tracing_overhead = most_tracing_overhead(geometry, resident_threads_);
    if (call != nullptr) {
      set_call(entry->second, *call);
    } else {
      entry->second.size_class = &kernel.size_classes[size_class(threads_in(geometry))];
    }
  }
  Shape& shape = entry->second;
  const std::uint64_t key = key_of(arguments, shape.ignored);
  if (const auto known = shape.kinds.find(key); known != shape.kinds.end()) return *known->second;
  if (!room || shape.kinds.size() == max_kinds_per_shape) return fold(shape, key + call_key);
  Kind& kind = add_kind(shape);
  kind.arguments = arguments;
  kind.key = key + call_key;
  shape.kinds[key] = &kind;
  return kind;
}

Shape& Ledger::overflow_for(Kernel& kernel, const Geometry& geometry, const Call* call) {
  constexpr int leading_bits = 4;
  if (call != nullptr) return overflow_of_call(kernel, *call);
  std::uint64_t threads = 1;
  for (const auto& sides : {geometry.grid, geometry.block})
    threads *= std::uint64_t{sides[0]} * sides[1] * sides[2];
  const auto dropped =
      static_cast<unsigned>(std::max(static_cast<int>(std::bit_width(threads)) - leading_bits, 0));
  const std::uint64_t rounded = threads >> dropped << dropped;
  if (joinable_ ||
      (kinds_.size() >= max_kinds + max_folded_sizes && !kernel.overflow_by_size.contains(rounded)))
    return kernel.overflow;
  Shape& shape = kernel.overflow_by_size[rounded];
  if (shape.kernel == nullptr) {
    shape.kernel = &kernel;
    shape.size_class = &kernel.size_classes[static_cast<int>(std::bit_width(threads)) - 1];
  }
  ++shape.folded_launches;
  shape.folded_threads += threads;
  return shape;
}

// The counters add only padding and bytes to what a call tells. A program with few calls can afford that for
// them all, and one with many only for those that recur.
void Ledger::set_call(Shape& shape, const Call& call) {
  constexpr std::size_t few_calls = 32;
  constexpr std::uint64_t recurring = 32;
  shape.call = std::make_shared<const Call>(call);
  if (first_calls_.size() < few_calls) first_calls_.insert(call.key());
  shape.launches_before_counting = first_calls_.contains(call.key()) ? 0 : recurring;
}

Kind& Ledger::add_kind(Shape& shape) {
  Kind& kind = kinds_.emplace_back();
  kind.shape = &shape;
  if (joinable_) kind.obstacle = Obstacle::unmatched;  // until a counting run has been joined
  ++shape.kernel->kinds;
  update_needs(kind);
  return kind;
}

void Ledger::update_needs(Kind& kind) const {
  if (chip_ == nullptr) return;
  kind.needs = needs_of(kind, *chip_);
  if (joinable_) return;
  const KernelProbing& probing = kind.kernel().probing;
  kind.needs.is_extra =
      has_probes_ && (kind.shape->call || (probing.gives_flops() && !probing.lacks_integers));
  spare_by_size(kind, gpu_seconds_, budget_used_);
  if (sizes_keep_changing_) spare_hardware_passes(kind, gpu_seconds_, budget_used_);
}

Kind& Ledger::fold(Shape& shape, std::uint64_t key) {
  Kind& kind = overflow_of(shape);
  kind.key += key;
  return kind;
}

Kind& Ledger::overflow_of(Shape& shape) {
  if (shape.overflow == nullptr) {
    shape.overflow = &add_kind(shape);
    shape.overflow->folded = true;
  }
  return *shape.overflow;
}

Kind& Ledger::launch_in_part(Kind& kind, RangeId range) {
  // Its launches so far were in no range.
  if (kind.latest_part == nullptr && kind.schedule.launches > 0)
    add_part(kind, no_range).schedule.launches = 1;
  if (kind.latest_part == nullptr || kind.latest_part->range != range) {
    if (parts_ >= max_parts && range != no_range && !kind.parts.contains(range)) range = other_ranges;
    kind.latest_part = kind.parts.contains(range) ? &kind.part(range) : &add_part(kind, range);
  }
  ++kind.latest_part->schedule.launches;
  kind.review_range();
  return *kind.latest_part;
}

// Work can depend on device memory, and so differ between ranges at one duration. It seldom does, so only a
// few ranges are compared unless they have differed.
Kind& Ledger::add_part(Kind& kind, RangeId range) {
  constexpr std::size_t ranges_that_show_it = 3;
  const bool first = kind.parts.empty();
  const bool in_doubt =
      comparisons_left_ > 0 && (kind.parts.size() < ranges_that_show_it || kind.needs.varies);
  if (in_doubt && !first) --comparisons_left_;
  ++parts_;
  Kind& part = kind.part(range);
  if (in_doubt && !joinable_) part.in_doubt = ~PassSet{0};
  return part;
}

RangeId Ledger::replay_in(Graph& graph, RangeId range) {
  if (range != no_range && !graph.ranges.contains(range)) {
    if (parts_ >= max_parts) range = other_ranges;
    if (graph.ranges.insert(range).second) parts_ += graph.members.size();
  }
  return graph.latest_range = range;
}

void Ledger::add_time(Kind& kind, double start, double seconds) {
  Kind& target = kind.successor();
  touch(target, !target.last_seconds);
  if (target.node_sums) {
    target.add_probed(start, seconds, std::nullopt, kind.range);
  } else {
    target.add_time(start, seconds, kind.range);
  }
  add_busy(target, start, seconds);
}

bool Ledger::add_untraced(Kind& kind, double launched) {
  const double start = std::max(launched, untraced_until_);
  Kind& target = kind.successor();
  const std::optional<double> seconds = target.add_between_stretches(start, kind.range);
  if (!seconds) return false;
  if (kind.untraced_batch.count == 0) with_untraced_.push_back(&kind);
  kind.untraced_batch.add(*seconds);
  untraced_until_ = start + *seconds;
  busy_.add_alone(start, *seconds);
  gpu_seconds_ += *seconds;
  if (target.shape->size_class != nullptr) target.shape->size_class->seconds += *seconds;
  return true;
}

void Ledger::end_probed(ProbedLaunch& launch, double start, double seconds) {
  launch = {launch.kind, ProbedLaunch::State::ended, start, seconds};
  add_busy(launch.kind->successor(), start, seconds);
}

void Ledger::add_probed(const ProbedLaunch& launch, const std::optional<Counts>& counts) {
  Kind& target = launch.kind->successor();
  const std::uint64_t must_agree = target.probing.must_agree;
  const bool is_first = !target.probing.last_amount;
  target.add_probed(launch.start, launch.seconds, counts, launch.kind->range);
  touch(target, is_first || target.probing.must_agree != must_agree);
}

void Ledger::add_sample(Kind& kind, double start, Sample sample) {
  Kind& target = kind.successor();
  touch(target, true);
  add_to_size_class(target, sample);
  add_busy(target, start, target.add_sample(start, std::move(sample), kind.range));
}

void Ledger::add_untraced_nodes(Graph& graph, double start) {
  for (auto& [twin, member] : graph.members) {
    for (std::uint64_t node = 0; node < member.nodes; ++node) {
      Band& band = member.kind.add_untraced(graph.latest_range);
      const double seconds = band.time().mean();
      band.timeline.add(start, seconds);
      add_busy(member.kind, start, seconds);
      start += seconds;
    }
  }
}

void Ledger::add_busy(const Kind& kind, double start, double seconds) {
  if (kind.kernel().is_graph) return;  // its nodes add theirs
  busy_.add(start, seconds);
  gpu_seconds_ += seconds;
  if (kind.shape->size_class != nullptr) kind.shape->size_class->seconds += seconds;
}

void Ledger::touch(Kind& kind, bool new_evidence) {
  if (kind.twin != nullptr) return;  // the sampler never sees a node
  if (new_evidence) to_review_.push_back(&kind);
  if (kind.needs_stale) return;
  kind.needs_stale = true;
  touched_.push_back(&kind);
}

void Ledger::digest() {
  for (Kind* kind : with_untraced_) kind->end_untraced_batch();
  with_untraced_.clear();
  for (Kind* kind : to_review_) review_ignored_arguments(kind->successor());
  for (Kind* kind : touched_) {
    kind->needs_stale = false;
    Kind& target = kind->successor();
    check_against_counters(target);
    update_needs(target);
    target.review_range();
  }
  to_review_.clear();
  touched_.clear();
}

}  // namespace flopstat
