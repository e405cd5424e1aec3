// Which shape, launch group and range's part a launch is filed under, within the caps on their numbers.
#include <bit>
#include <cmath>
#include <limits>

#include "model/device_stats.hpp"
#include "model/hash.hpp"
#include "model/ignored_arguments.hpp"
#include "model/tracing_overhead.hpp"

namespace flopstat {
namespace {

enum class ShapeKind : std::uint8_t { geometry, size, call_class };

// Among all of a device's shapes.
std::uint64_t key_in(const Kernel& kernel, ShapeKind kind, std::uint64_t key) {
  return hash_value(std::array{hash_address(&kernel), static_cast<std::uint64_t>(kind), key});
}

void add_fill(Shape& shape, const Geometry& geometry) {
  // A green context has roofs of its own, which such a shape does not keep.
  const GridFill fill = geometry.multiprocessors == 0 ? GridFill::of(geometry) : GridFill{0, UINT32_MAX};
  if (!shape.grid_fill) shape.grid_fill = fill;
  shape.grid_fill->merge(fill);
}

}  // namespace

LaunchGroup& DeviceStats::launch_group_of(Kernel& kernel, const Geometry& geometry, Words& arguments,
                                          const Call* call) {
  const std::uint64_t call_key = call == nullptr ? 0 : call->key;
  const bool room = launch_groups_.size() < max_launch_groups;
  const std::uint64_t geometry_key = hash_value(geometry) + call_key;
  const std::uint64_t shape_key = key_in(kernel, ShapeKind::geometry, geometry_key);
  Shape* known_shape = find_shape(shape_key);
  if (known_shape == nullptr) {
    kernel.probing.samples_sizes |=
        is_host_bound_ && call == nullptr && kernel.shapes >= many_shapes && kernel.probing.follows_threads();
    if (!room || kernel.shapes == max_shapes_per_kernel || (call == nullptr && kernel.probing.samples_sizes))
      return fold(overflow_for(kernel, geometry, call), key_of(arguments, {}) + geometry_key);
    known_shape = &add_shape(kernel, shape_key);
    set_geometry(*known_shape, geometry, call);
  }
  Shape& shape = *known_shape;
  const std::uint64_t key = key_of(arguments, shape.ignored);
  if (const auto known = shape.launch_groups.find(key); known != shape.launch_groups.end())
    return *known->second;
  if (!room || shape.launch_groups.size() == max_launch_groups_per_shape) return fold(shape, key + call_key);
  LaunchGroup& launch_group = add_launch_group(shape);
  launch_group.arguments = arguments;
  launch_group.key = key + call_key;
  shape.launch_groups[key] = &launch_group;
  return launch_group;
}

Shape* DeviceStats::find_shape(std::uint64_t key) {
  Shape* const* found = shapes_by_key_.find(key);
  return found != nullptr ? *found : nullptr;
}

Shape& DeviceStats::add_shape(Kernel& kernel, std::uint64_t key) {
  return *(shapes_by_key_[key] = &shapes_.emplace_back(Shape{.kernel = &kernel}));
}

void DeviceStats::set_geometry(Shape& shape, const Geometry& geometry, const Call* call) {
  sizes_keep_changing_ |= ++shape.kernel->shapes > many_shapes;
  shape.geometry = geometry;
  shape.learning = !joinable_;
  shape.most_tracing_overhead = most_tracing_overhead(geometry, resident_threads_);
  if (call != nullptr) {
    set_call(shape, *call);
  } else {
    shape.size_class = &shape.kernel->size_classes[size_class(threads_in(geometry))];
  }
}

Shape& DeviceStats::overflow_for(Kernel& kernel, const Geometry& geometry, const Call* call) {
  constexpr int leading_bits = 4;
  if (call != nullptr) return overflow_of_call(kernel, geometry, *call);
  const std::uint64_t threads = thread_count(geometry);
  const auto dropped =
      static_cast<unsigned>(std::max(static_cast<int>(std::bit_width(threads)) - leading_bits, 0));
  const std::uint64_t key = key_in(kernel, ShapeKind::size, threads >> dropped << dropped);
  Shape* shape = find_shape(key);
  if (shape == nullptr) {
    if (joinable_ || launch_groups_.size() >= max_launch_groups + max_overflow_sizes + call_classes_)
      return kernel.overflow;
    shape = &add_shape(kernel, key);
    shape->size_class = &kernel.size_classes[static_cast<int>(std::bit_width(threads)) - 1];
  }
  ++shape->overflow_launches;
  shape->overflow_threads += threads;
  add_fill(*shape, geometry);
  return *shape;
}

// Calls are kept apart by size so that they can be judged: a mean of unlike ones may be under every roof.
Shape& DeviceStats::overflow_of_call(Kernel& kernel, const Geometry& geometry, const Call& call) {
  const auto exponent = [](double amount) { return 1 + std::ilogb(std::max(amount, 1.0)); };
  // A class is of calls that are within a factor of two in each. They are 0 for calls of any size.
  const auto key_for = [&](std::array<int, 3> exponents) {
    return key_in(kernel, ShapeKind::call_class,
                  mix(hash_value(exponents), static_cast<std::uint64_t>(call.precision)));
  };
  std::uint64_t key = key_for({exponent(call.flop), exponent(call.read_bytes + call.written_bytes),
                               static_cast<int>(std::bit_width(GridFill::of(geometry).most))});
  const bool has_room = !joinable_ && (call_classes_ < max_call_classes || find_shape(key) != nullptr);
  if (!has_room) key = key_for({});
  Shape* shape = find_shape(key);
  if (shape == nullptr) {
    ++call_classes_;
    shape = &add_shape(kernel, key);
    shape->call = std::make_shared<const Call>(Call{.precision = call.precision});
    shape->launches_before_counting = std::numeric_limits<std::uint64_t>::max();
  }
  if (has_room) add_fill(*shape, geometry);
  return *shape;
}

// The counters add only padding and bytes to what a call tells. A program with few calls can afford that for
// them all, and one with many only for those that recur.
void DeviceStats::set_call(Shape& shape, const Call& call) {
  constexpr std::size_t few_calls = 32;
  constexpr std::uint64_t recurring = 32;
  shape.call = std::make_shared<const Call>(call);
  if (first_calls_.size() < few_calls) first_calls_.insert(call.key);
  shape.launches_before_counting = first_calls_.contains(call.key) ? 0 : recurring;
}

LaunchGroup& DeviceStats::add_launch_group(Shape& shape) {
  LaunchGroup& launch_group = launch_groups_.emplace_back();
  launch_group.shape = &shape;
  if (joinable_) launch_group.skip_reason = SkipReason::unmatched;  // until a counting run has been joined
  ++shape.kernel->launch_groups;
  update_needs(launch_group);
  return launch_group;
}

LaunchGroup& DeviceStats::fold(Shape& shape, std::uint64_t key) {
  LaunchGroup& launch_group = overflow_of(shape);
  launch_group.key += key;
  return launch_group;
}

LaunchGroup& DeviceStats::overflow_of(Shape& shape) {
  if (shape.overflow == nullptr) {
    shape.overflow = &add_launch_group(shape);
    shape.overflow->is_overflow = true;
  }
  return *shape.overflow;
}

LaunchGroup& DeviceStats::launch_in_part(LaunchGroup& launch_group, RangeId range) {
  // Its launches so far were in no range.
  if (launch_group.latest_part == nullptr && launch_group.schedule.launches > 0)
    add_part(launch_group, no_range).schedule.launches = 1;
  if (launch_group.latest_part == nullptr || launch_group.latest_part->range != range) {
    if (parts_ >= max_parts && range != no_range && !launch_group.parts.contains(range)) range = other_ranges;
    launch_group.latest_part =
        launch_group.parts.contains(range) ? &launch_group.part(range) : &add_part(launch_group, range);
  }
  ++launch_group.latest_part->schedule.launches;
  launch_group.review_range();
  return *launch_group.latest_part;
}

// Work can depend on device memory, and so differ between ranges at one duration. It seldom does, so only a
// few ranges are compared unless they have differed.
LaunchGroup& DeviceStats::add_part(LaunchGroup& launch_group, RangeId range) {
  constexpr std::size_t ranges_that_show_it = 3;
  const bool first = launch_group.parts.empty();
  const bool in_doubt =
      comparisons_left_ > 0 && (launch_group.parts.size() < ranges_that_show_it || launch_group.needs.varies);
  if (in_doubt && !first) --comparisons_left_;
  ++parts_;
  LaunchGroup& part = launch_group.part(range);
  if (in_doubt && !joinable_) part.in_doubt = ~PassSet{0};
  return part;
}

RangeId DeviceStats::replay_in(Graph& graph, RangeId range) {
  if (range != no_range && !graph.ranges.contains(range)) {
    if (parts_ >= max_parts) range = other_ranges;
    if (graph.ranges.insert(range).second) parts_ += graph.members.size();
  }
  return graph.latest_range = range;
}

}  // namespace flopstat
