#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/launch_group.hpp"

namespace flopstat {

// A GPU's latest kernels in the order that they ran, with the copies and pauses between them.
class LaunchLog {
 public:
  // The launches of one launch group in one range.
  struct Source {
    LaunchGroup* launch_group;
    RangeId range;
    std::uint32_t kernel;  // into `kernels`
  };
  // One for each symbol, which a probed graph's kernels share with their originals.
  struct KernelName {
    std::string_view symbol;
    StepSign sign;
    bool is_elementwise;
  };
  struct Launch {
    double start;
    float seconds;
    std::uint32_t source : 31;
    bool has_start : 1;  // or else that is only the earliest possible
  };
  struct Copy {
    double start;
    float seconds;
    Route route;
  };

  // Of each of its lists. Further pauses and copies are dropped.
  static constexpr std::size_t capacity = std::size_t{1} << 19U;

  void add(LaunchGroup& launch_group, RangeId range, double start, double seconds, bool has_start);
  void add_pause(double start, double seconds);
  void add_copy(Route route, double start, double seconds);
  // Each thread's records come in batches of their own, so call this before reading.
  void put_in_order();
  void forget_before(std::size_t launch);

  [[nodiscard]] std::span<const Launch> launches() const { return std::span(launches_).first(ordered_); }
  [[nodiscard]] const std::vector<Source>& sources() const { return sources_; }
  [[nodiscard]] const std::vector<KernelName>& kernels() const { return kernels_; }
  [[nodiscard]] const Source& source_of(const Launch& launch) const { return sources_[launch.source]; }
  [[nodiscard]] std::span<const Copy> copies() const { return std::span(copies_).first(ordered_copies_); }
  [[nodiscard]] bool is_full() const;
  // The seconds of all pauses before that time, forgotten ones included.
  [[nodiscard]] double paused_until(double time) const;

 private:
  struct Pause {
    double start;
    double seconds;
    double before;  // the sum of the earlier ones
  };

  std::uint32_t source_for(LaunchGroup& launch_group, RangeId range);

  std::vector<Launch> launches_;
  std::size_t ordered_ = 0;
  std::vector<Copy> copies_;
  std::size_t ordered_copies_ = 0;
  std::vector<Pause> pauses_;  // sorted and disjoint
  std::vector<Source> sources_;
  std::unordered_map<std::uint64_t, std::uint32_t> source_ids_;
  std::vector<KernelName> kernels_;
  std::unordered_map<std::string_view, std::uint32_t> kernel_ids_;
};

}  // namespace flopstat
