#include "commands/live_status.hpp"

#include <unistd.h>

#include <condition_variable>
#include <mutex>

#include "reporters/live.hpp"
#include "reporters/words.hpp"

namespace flopstat {

LiveStatus::LiveStatus(std::filesystem::path folder, double interval_seconds)
    : folder_(std::move(folder)), interval_seconds_(interval_seconds) {
  if (!can_draw_on(STDERR_FILENO)) relay_.emplace();
}

void LiveStatus::start() noexcept {
  try {
    if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
  } catch (const std::system_error&) {
    return;  // the program matters more; the next call tries again
  }
}

void LiveStatus::follow(const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  // Rates are of the time between readings, so with a long interval a line covers all of it.
  const auto interval = std::chrono::duration_cast<Clock::duration>(Seconds(interval_seconds_));
  Follower follower(folder_);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  for (auto next = Clock::now() + interval;
       !never.wait_until(lock, stop, next, [&] { return stop.stop_requested(); });
       next = std::max(next + interval, Clock::now() + (interval / 2))) {
    try {
      follower.poll();
      if (interval_seconds_ < 2) follower.hurry();
      if (!relay_ || !follower.processes().empty()) show(live_line(live_view(follower)));
    } catch (const std::exception& error) {
      show("flopstat: " + printable(error.what()));
    }
  }
}

void LiveStatus::show(std::string_view line) {
  if (relay_) {
    relay_->show(line);
  } else {
    row_.show(line);
  }
}

}  // namespace flopstat
