#include "analysis/findings/whereabouts.hpp"

#include "analysis/callers.hpp"
#include "analysis/stack_shares.hpp"

namespace flopstat {

Whereabouts::Whereabouts(const Profile& profile) : profile_(profile), main_stacks_(main_stacks(profile)) {}

// In compiled code, the kernel's name is the user's own.
std::string Whereabouts::line_in(const StackRecord& stack) const {
  const FrameRecord* frame = users_frame(stack, profile_.frames, "");
  return frame != nullptr && !frame->file.empty() ? label(*frame) : "";
}

InCode Whereabouts::of_record(std::size_t index) const {
  const StackRecord* stack = main_stacks_[index];
  return stack != nullptr ? InCode{module_label(*stack), line_in(*stack)} : InCode{};
}

std::string Whereabouts::line_of(const std::string& symbol) const {
  if (std::ranges::all_of(profile_.frames, &std::string::empty, &FrameRecord::file)) return "";
  std::map<std::uint64_t, double> launches_of_group;
  double all = 0;
  for (const WorkRecord& work : profile_.work) {
    if (!symbol.empty() && profile_.kernels[work.kernel].symbol != symbol) continue;
    launches_of_group[work.launch_group] += static_cast<double>(work.launches);
    all += static_cast<double>(work.launches);
  }
  std::map<std::uint64_t, double> in_shares;
  for (const AttributionRecord& attribution : profile_.attributions) {
    for (const StackShare& share : attribution.shares) in_shares[attribution.launch_group] += share.launches;
  }
  std::map<std::size_t, double> by_stack;
  for (const auto& [group, range, shares] : profile_.attributions) {
    for (const StackShare& share : shares)
      by_stack[share.stack] += launches_of_group[group] * share.launches / in_shares[group];
  }
  std::map<std::string, double> by_line;
  for (const auto& [stack, launches] : by_stack) by_line[line_in(profile_.stacks[stack])] += launches;
  const auto most = std::ranges::find_if(by_line, [&](const auto& each) { return each.second > all / 2; });
  return most != by_line.end() ? most->first : "";
}

std::string Whereabouts::line_of_read_backs() const {
  std::map<std::string, std::uint64_t> by_line = {{"", 0}};
  for (const auto& [stack, copies] : profile_.read_backs) by_line[line_in(profile_.stacks[stack])] += copies;
  return std::ranges::max_element(by_line, {}, [](const auto& each) { return each.second; })->first;
}

}  // namespace flopstat
