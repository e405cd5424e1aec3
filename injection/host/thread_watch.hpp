#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

namespace flopstat {

// Replay restores pinned and managed memory between passes, and so undoes what other threads write there
// meanwhile. This tells whether another thread of the program has run since such memory first existed.
class ThreadWatch {
 public:
  using CpuTimes = std::map<int, std::int64_t>;  // nanoseconds by thread id

  // Threads that NVML starts inherit this name from ours.
  static constexpr const char* nvml_thread = "flopstat-nvml";

  static CpuTimes census();

  // Threads started since `before` are CUPTI's or ours.
  void ignore_threads_since(const CpuTimes& before);
  // Only the first call counts.
  void start();
  [[nodiscard]] bool others_have_run() const;

 private:
  std::set<int> ignored_;
  std::optional<CpuTimes> at_start_;
};

}  // namespace flopstat
