#pragma once

#include <filesystem>
#include <memory>
#include <thread>

#include "commands/line_sink.hpp"

namespace flopstat {

// The line of `run --live`, for as long as the program runs.
class LiveStatus {
 public:
  // Before the program starts, which inherits our streams. `filtered` says that some launches are left out.
  LiveStatus(std::filesystem::path folder, double interval_seconds, bool filtered);

  // After it has, and with the signals that it is to get blocked. Only the first call does anything.
  void start() noexcept;

 private:
  void follow(const std::stop_token& stop);

  std::filesystem::path folder_;
  double interval_seconds_;
  bool filtered_;
  std::unique_ptr<LineSink> sink_;  // null where there is no place for the line
  std::jthread thread_;
};

}  // namespace flopstat
