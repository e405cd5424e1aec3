#include "model/range_book.hpp"

#include <algorithm>

namespace flopstat {
namespace {

constexpr const char* folded_name = "(other ranges)";
// Names that differ only in a number, such as "step 1234", may never end. After a few they get half the room.
constexpr int short_series = 4;

}  // namespace

std::string without_digits(std::string name) {
  std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name;
}

std::string range_path(std::span<const std::string> names) {
  std::string path;
  for (const std::string& name : names) path.append(path.empty() ? "" : " / ").append(name);
  return path;
}

RangeBook::RangeBook() : nodes_(1) { add(no_range, folded_name); }

RangeId RangeBook::find_or_add(std::span<const std::string> names, std::size_t parts) {
  RangeId range = no_range;
  for (const std::string& name : names) range = child(range, name, parts);
  return range;
}

RangeId RangeBook::child(RangeId parent, const std::string& name, std::size_t parts) {
  Node& node = nodes_[parent];
  if (const auto known = node.children.find(name); known != node.children.end()) return known->second;
  std::string series = without_digits(name);
  const auto like = node.series.find(series);
  const std::size_t divisor = like != node.series.end() && like->second >= short_series ? 2 : 1;
  if (nodes_.size() < max_paths / divisor && parts < crowded / divisor) {
    ++node.series[std::move(series)];
    return add(parent, name);
  }
  if (node.name == folded_name) return parent;
  const auto is_overflow = node.children.find(folded_name);
  return is_overflow != node.children.end() ? is_overflow->second : add(parent, folded_name);
}

RangeId RangeBook::add(RangeId parent, const std::string& name) {
  const auto range = static_cast<RangeId>(nodes_.size());
  nodes_.push_back({parent, name});
  return nodes_[parent].children[name] = range;
}

std::string RangeBook::path(RangeId range) const {
  if (range == earlier_launches) return "(earlier)";
  std::vector<std::string> names;
  for (; range != no_range; range = nodes_[range].parent) names.push_back(nodes_[range].name);
  std::ranges::reverse(names);
  return range_path(names);
}

}  // namespace flopstat
