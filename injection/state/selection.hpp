#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "common/settings.hpp"
#include "state/measured_time.hpp"

namespace flopstat {

// Which launches the user asked for. The others are neither counted nor reported.
class Selection {
 public:
  explicit Selection(Filters filters) : filters_(std::move(filters)), started_(filters_.from_start) {}

  bool wants_device(int ordinal);
  bool wants_kernel(const char* symbol);
  // `names` are the open ranges, outermost first.
  bool wants_range(std::span<const std::string> names);
  // Call once for each launch of a wanted kernel, or of a graph, on a wanted device and in a wanted range.
  bool wants_next_launch();

  // True while each launch brings the end of --launch-skip nearer.
  [[nodiscard]] bool is_skipping() const {
    return started_ && launches_ <= filters_.launch_skip && filters_.launch_skip > 0;
  }
  // False if a graph's launch is never left out.
  [[nodiscard]] bool may_skip_launches() const { return has_window() || filters_.range; }

  // The program called cudaProfilerStart or cudaProfilerStop.
  void set_started(bool started);
  void add_left_out() { ++left_out_; }

  // True if the last launch or switch opened or closed the window. `move_window` must then follow.
  [[nodiscard]] bool window_moved() const {
    return has_window() &&
           window_.is_open() != (started_ && (filters_.launch_skip == 0 || launches_ > filters_.launch_skip));
  }
  void move_window(std::uint32_t call, MeasuredTime::Moment moment);
  // Of every kernel, selected or not.
  void add_time(std::uint32_t call, double start, double seconds) {
    if (has_window()) window_.add_kernel(call, start, start + seconds);
  }
  bool wants_copy(std::uint32_t call) { return !has_window() || window_.holds(call); }

  [[nodiscard]] Filtering describe(MeasuredTime::Moment present) const;
  // Says how much was left out, and names each filter that matched nothing.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  [[nodiscard]] bool has_window() const { return !filters_.from_start || filters_.launch_skip > 0; }

  Filters filters_;
  MeasuredTime window_;
  bool started_;
  bool ever_started_ = started_;
  bool kernel_matched_ = false;
  bool skip_matched_ = false;
  bool range_matched_ = false;
  bool range_seen_ = false;
  std::set<int> devices_seen_;
  std::map<std::string, bool, std::less<>> wanted_symbols_;
  std::uint64_t launches_ = 0;
  std::uint64_t left_out_ = 0;
};

}  // namespace flopstat
