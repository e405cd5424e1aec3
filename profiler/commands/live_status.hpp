#pragma once

#include <filesystem>
#include <optional>
#include <thread>

#include "commands/line_relay.hpp"
#include "commands/terminal.hpp"

namespace flopstat {

// The line of `run --live`, for as long as the program runs.
class LiveStatus {
 public:
  // Before the program starts, which inherits our streams.
  LiveStatus(std::filesystem::path folder, double interval_seconds);

  // After it has, and with the signals that it is to get blocked. Only the first call does anything.
  void start() noexcept;

 private:
  void follow(const std::stop_token& stop);
  void show(std::string_view line);

  std::filesystem::path folder_;
  double interval_seconds_;
  std::optional<LineRelay> relay_;  // absent on a terminal
  StatusRow row_;
  std::jthread thread_;
};

}  // namespace flopstat
