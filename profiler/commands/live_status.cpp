#include "commands/live_status.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <fstream>
#include <mutex>

#include "commands/line_relay.hpp"
#include "commands/output.hpp"
#include "commands/terminal.hpp"
#include "reporters/live.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

// The program keeps the file itself, which it may sync or seek, and so learns of a full disk.
class LogFile : public LineSink {
 public:
  void show(std::string_view line) override {
    const std::string text = std::string(line) + '\n';
    std::ifstream log("/proc/self/fd/2", std::ios::ate | std::ios::binary);
    if (log.tellg() == 0 || log.seekg(-1, std::ios::end).get() == '\n') write_all(STDERR_FILENO, text);
  }
};

std::unique_ptr<LineSink> sink_for_stderr() {
  if (can_draw_on(STDERR_FILENO)) return std::make_unique<StatusRow>();
  struct stat file{};
  if (fstat(STDERR_FILENO, &file) != 0) return nullptr;
  if (S_ISREG(file.st_mode)) return std::make_unique<LogFile>();
  if (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)) return std::make_unique<LineRelay>();
  throw std::runtime_error("this terminal cannot keep a row");
}

}  // namespace

LiveStatus::LiveStatus(std::filesystem::path folder, double interval_seconds, bool filtered)
    : folder_(std::move(folder)), interval_seconds_(interval_seconds), filtered_(filtered) {
  try {
    sink_ = sink_for_stderr();
  } catch (const std::runtime_error& error) {
    print_error(std::string("--live: ") + error.what() + "; use flopstat top " + folder_.string());
  }
}

void LiveStatus::start() noexcept {
  try {
    if (sink_ && !thread_.joinable())
      thread_ = std::jthread([this](const std::stop_token& stop) { follow(stop); });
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
      if (follower.processes().empty()) continue;
      sink_->show(live_line(live_view(follower), filtered_));
    } catch (const std::exception& error) {
      sink_->show("flopstat: " + printable(error.what()));
    }
  }
}

}  // namespace flopstat
