#include "host/thread_watch.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <string>

#include "host/thread_id.hpp"

namespace flopstat {
namespace {

// Linux's id for a thread's CPU clock. pthread_getcpuclockid would need a handle that only its creator has.
clockid_t cpu_clock_of(int thread) {
  constexpr unsigned per_thread_scheduler_clock = 6;
  return static_cast<clockid_t>((~static_cast<unsigned>(thread) << 3U) | per_thread_scheduler_clock);
}

bool belongs_to_driver(int thread) {
  std::string name;
  std::ifstream("/proc/self/task/" + std::to_string(thread) + "/comm") >> name;
  return name == "cuda-EvtHandlr" || name.starts_with("cuda0") || name == ThreadWatch::nvml_thread;
}

}  // namespace

ThreadWatch::CpuTimes ThreadWatch::census() {
  CpuTimes times;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", error)) {
    const int thread = std::stoi(entry.path().filename());
    timespec time{};
    const bool known = clock_gettime(cpu_clock_of(thread), &time) == 0;
    times[thread] = known ? (time.tv_sec * 1'000'000'000) + time.tv_nsec : -1;
  }
  return times;
}

void ThreadWatch::ignore_threads_since(const CpuTimes& before) {
  for (const auto& [thread, time] : census()) {
    if (!before.contains(thread)) ignored_.insert(thread);
  }
}

void ThreadWatch::start() {
  if (!at_start_) at_start_ = census();
}

bool ThreadWatch::others_have_run() const {
  const CpuTimes now = census();
  return now.empty() || std::ranges::any_of(now, [&](const auto& entry) {
           const auto& [thread, time] = entry;
           if (thread == thread_id() || ignored_.contains(thread) || belongs_to_driver(thread)) return false;
           return time < 0 || !at_start_ || !at_start_->contains(thread) || at_start_->at(thread) != time;
         });
}

}  // namespace flopstat
