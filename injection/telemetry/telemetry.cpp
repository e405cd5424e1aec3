#include "telemetry/telemetry.hpp"

#include <pthread.h>

#include <algorithm>
#include <future>
#include <memory>

#include "host/manners.hpp"
#include "host/own_calls.hpp"
#include "host/thread_watch.hpp"

namespace flopstat {
namespace {

using namespace std::chrono_literals;

// A child forked during an NVML call would find NVML locked for ever. NVML may fork too.
std::recursive_timed_mutex& in_nvml() {
  static auto* const mutex = new std::recursive_timed_mutex;
  return *mutex;
}

constinit thread_local bool holds_nvml_back = false;

void before_fork() { holds_nvml_back = in_nvml().try_lock_for(1s); }

void after_fork() {
  if (holds_nvml_back) in_nvml().unlock();
}

// True if a reading at that time would miss the energy of more than a little of the work.
bool is_late(double seconds, const Series& series) {
  constexpr double most_missed = 0.05;
  double before = 0;
  double all = 0;
  for (std::size_t bin = 0; bin < series.busy.size(); ++bin) {
    if (static_cast<double>(bin + 1) * series.bin_seconds <= seconds) before += series.busy[bin];
    all += series.busy[bin];
  }
  return before > most_missed * all;
}

void read_clock(const GpuMonitor& monitor, Vitals& vitals) {
  const std::optional<Conditions> now = monitor.conditions();
  if (!now) return;
  vitals.clock_hz.add(now->clock_hz);
  for (const Throttle throttle : all_of<Throttle>)
    vitals.throttled[throttle] += std::ranges::count(now->throttling, name(throttle)) > 0 ? 1 : 0;
}

}  // namespace

Telemetry::Telemetry(std::function<double()> now) {
  ask([this, now = std::move(now)] {
    for (const std::string& uuid : GpuMonitor::uuids()) {
      const GpuMonitor monitor(uuid);
      gpus_.emplace(uuid, Gpu{monitor, monitor.joules(), now()});
    }
  });
  pthread_atfork(before_fork, after_fork, nullptr);
  start_helper_thread([this] { serve(); }, ThreadWatch::nvml_thread);
}

void Telemetry::look_at(std::vector<GpuNews> news) {
  if (news.empty()) return;
  ask([this, news = std::move(news), asked = std::chrono::steady_clock::now()] {
    const bool in_time = std::chrono::steady_clock::now() - asked <= 200ms;  // or the kernels may have ended
    for (const GpuNews& each : news) {
      const auto found = gpus_.find(each.uuid);
      if (found == gpus_.end()) continue;
      Gpu& gpu = found->second;
      if (each.busy && in_time) read_clock(gpu.monitor, gpu.vitals);
      if (each.is_estimated)
        (gpu.pipes ? *gpu.pipes : gpu.pipes.emplace(gpu.monitor)).read(gpu.vitals.activity);
    }
  });
}

void Telemetry::fill_in(Profile& profile, std::chrono::milliseconds patience) {
  const auto answer = std::make_shared<std::promise<std::vector<DeviceRecord>>>();
  std::future<std::vector<DeviceRecord>> filled = answer->get_future();
  ask([this, answer, devices = profile.devices]() mutable {
    for (DeviceRecord& device : devices) device.vitals = read_vitals(device);
    answer->set_value(std::move(devices));
  });
  if (filled.wait_for(patience) == std::future_status::ready) profile.devices = filled.get();
}

Vitals Telemetry::read_vitals(const DeviceRecord& device) {
  const auto found = gpus_.find(device.uuid);
  if (found == gpus_.end()) return {};
  Gpu& gpu = found->second;
  if (device.on_pcie && !gpu.vitals.link_ceiling) gpu.vitals.link_ceiling = gpu.monitor.link_ceiling();
  Vitals vitals = gpu.vitals;
  if (!gpu.first_joules || is_late(gpu.first_read, device.series)) return vitals;
  // The counter moves in steps, so a very short run can see none.
  if (const std::optional<double> last = gpu.monitor.joules(); last && *last > *gpu.first_joules)
    vitals.energy = {*gpu.first_joules, *last};
  return vitals;
}

void Telemetry::ask(std::function<void()> job) {
  constexpr std::size_t hung = 64;
  const std::scoped_lock lock(mutex_);
  if (jobs_.size() < hung) jobs_.push_back(std::move(job));
  asked_.notify_one();
}

void Telemetry::serve() {
  const ThreadStateGuard guard;
  const OwnCalls own;
  while (true) {
    std::unique_lock lock(mutex_);
    asked_.wait(lock, [&] { return !jobs_.empty(); });
    const std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    const std::scoped_lock calling(in_nvml());
    try {
      job();
    } catch (const std::exception& error) {
      warn(error.what());
    }
  }
}

}  // namespace flopstat
