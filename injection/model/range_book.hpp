#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace flopstat {

// A path of nested NVTX ranges.
using RangeId = std::uint32_t;
inline constexpr RangeId no_range = 0;
inline constexpr RangeId other_ranges = 1;
// Stands for every range, in the launches before the Python API's latest start.
inline constexpr RangeId earlier_launches = ~RangeId{1};

// What the ranges of a series, such as "step 1234", have in common.
std::string without_digits(std::string name);

// The names of nested ranges, outermost first, as one text.
std::string range_path(std::span<const std::string> names);

// The paths that launches were made in. Its size is capped: further names fold into "(other ranges)".
class RangeBook {
 public:
  static constexpr std::size_t max_paths = 1024;
  // Of DeviceStats::parts. Past this, no name is added, so that those that have been stay whole.
  static constexpr std::size_t crowded = 8192;

  RangeBook();

  // `parts` is how many the device has that this launch goes to.
  RangeId find_or_add(std::span<const std::string> names, std::size_t parts);
  [[nodiscard]] std::string path(RangeId range) const;

 private:
  struct Node {
    RangeId parent = no_range;
    std::string name;
    std::map<std::string, RangeId> children;
    std::map<std::string, int> series;  // how many children have each name once its digits are dropped
  };

  RangeId child(RangeId parent, const std::string& name, std::size_t parts);
  RangeId add(RangeId parent, const std::string& name);

  std::vector<Node> nodes_;
};

}  // namespace flopstat
