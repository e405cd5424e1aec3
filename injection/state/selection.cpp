#include "state/selection.hpp"

#include "common/symbols.hpp"
#include "model/range_book.hpp"

namespace flopstat {

bool Selection::wants_device(int ordinal) {
  devices_seen_.insert(ordinal);
  return filters_.devices.empty() || filters_.devices.contains(ordinal);
}

bool Selection::wants_kernel(const char* symbol) {
  if (!filters_.kernel && !filters_.skip_kernel) return true;
  if (const auto known = wanted_symbols_.find(symbol); known != wanted_symbols_.end()) return known->second;
  const bool chosen = !filters_.kernel || matches_kernel(*filters_.kernel, symbol);
  const bool skipped = filters_.skip_kernel && matches_kernel(*filters_.skip_kernel, symbol);
  kernel_matched_ |= chosen;
  skip_matched_ |= skipped;
  constexpr std::size_t most_remembered = 8192;
  if (wanted_symbols_.size() < most_remembered) wanted_symbols_.emplace(symbol, chosen && !skipped);
  return chosen && !skipped;
}

bool Selection::wants_range(std::span<const std::string> names) {
  if (!filters_.range) return true;
  const bool chosen = !names.empty() && filters_.range->is_in(range_path(names));
  range_seen_ |= !names.empty();
  range_matched_ |= chosen;
  return chosen;
}

bool Selection::wants_next_launch() { return started_ && ++launches_ > filters_.launch_skip; }

void Selection::set_started(bool started) {
  if (filters_.from_start) return;
  started_ = started;
  ever_started_ |= started;
}

void Selection::move_window(std::uint32_t call, MeasuredTime::Moment moment) {
  if (window_.is_open()) {
    window_.close(call, moment);
  } else {
    window_.open(call, moment);
  }
}

Filtering Selection::describe(MeasuredTime::Moment present) const {
  Filtering filtering{.left_out = left_out_};
  std::map<std::string, std::string>& options = filtering.options;
  if (filters_.kernel) options["kernel"] = filters_.kernel->text();
  if (filters_.skip_kernel) options["skip-kernel"] = filters_.skip_kernel->text();
  if (filters_.range) options["range"] = filters_.range->text();
  if (filters_.launch_skip > 0) options["launch-skip"] = std::to_string(filters_.launch_skip);
  if (!filters_.from_start) options["profile-from-start"] = "off";
  for (const int device : filters_.devices) {
    std::string& list = options["devices"];
    list += (list.empty() ? "" : ",") + std::to_string(device);
  }
  if (has_window()) filtering.window = window_.total(present);
  return filtering;
}

std::vector<std::string> Selection::notes() const {
  std::vector<std::string> lines;
  if (left_out_ > 0)
    lines.push_back("Launches that the filters left out: " + std::to_string(left_out_) + ".");
  if (devices_seen_.empty()) return lines;  // nothing was launched
  if (filters_.kernel && !kernel_matched_)
    lines.push_back("--kernel '" + filters_.kernel->text() + "' matched no kernel.");
  if (filters_.skip_kernel && !skip_matched_) {
    lines.push_back("--skip-kernel '" + filters_.skip_kernel->text() + "' matched no kernel.");
  }
  if (filters_.range && !range_matched_) {
    lines.push_back("--range '" + filters_.range->text() + "' matched no range" +
                    (range_seen_ ? " that had a launch." : ": no launch was in an NVTX range."));
  }
  for (const int device : filters_.devices) {
    if (!devices_seen_.contains(device))
      lines.push_back("--devices: GPU " + std::to_string(device) + " ran no kernel.");
  }
  if (!ever_started_)
    lines.emplace_back("--profile-from-start is off, and cudaProfilerStart was never called.");
  if (launches_ > 0 && launches_ <= filters_.launch_skip) {
    lines.push_back("--launch-skip left nothing: there were only " + std::to_string(launches_) + " to skip.");
  }
  return lines;
}

}  // namespace flopstat
