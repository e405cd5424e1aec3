#include "state/launch_ranges.hpp"

namespace flopstat {
namespace {

struct Latest {
  std::uint64_t changes = 0;
  LaunchRanges::Place place;
};

constinit thread_local Latest latest;

}  // namespace

std::optional<LaunchRanges::Place> LaunchRanges::known_place() const {
  const std::uint64_t changes = open_ranges::changes.load(std::memory_order_relaxed);
  if (changes == 0) return outside_;
  return latest.changes == changes ? std::optional(latest.place) : std::nullopt;
}

LaunchRanges::Place LaunchRanges::look_up(std::size_t parts) {
  const std::uint64_t changes = open_ranges::changes.load(std::memory_order_relaxed);
  const std::vector<std::string> names = open_ranges::of_a_launch();
  was_ambiguous_ |= !names.empty() && names.front() == open_ranges::ambiguous;
  const bool wanted = selection_.wants_range(names);
  latest = {changes, {wanted ? book_.find_or_add(names, parts) : no_range, wanted}};
  return latest.place;
}

std::vector<std::string> LaunchRanges::notes() const {
  if (!was_ambiguous_) return {};
  return {
      "Several threads had different ranges open while another launched kernels. Those launches are in the "
      "range (ambiguous)."};
}

}  // namespace flopstat
