// Calls CUPTI as torch.profiler does, from a library of PyTorch's name. Its clock has three ticks a
// nanosecond.
#include <cupti.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <sstream>
#include <utility>

#include "machine.hpp"

namespace {

constexpr std::uint64_t ticks = 3;
constexpr std::array kinds = {CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET,
                              CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_RUNTIME};

using Buffer = std::vector<std::uint8_t>;

struct Profiler {
  std::mutex mutex;
  std::list<Buffer> lent;
  std::list<Buffer> ready;
  std::string trace;
};

Profiler& profiler() {
  static Profiler only;
  return only;
}

void lend(std::uint8_t** bytes, std::size_t* size, std::size_t* most_records) {
  const std::scoped_lock lock(profiler().mutex);
  *size = 2048;
  *bytes = profiler().lent.emplace_back(*size).data();
  *most_records = 0;
}

void take(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* bytes, std::size_t /*size*/,
          std::size_t valid) {
  Profiler& all = profiler();
  const std::scoped_lock lock(all.mutex);
  const auto buffer = std::ranges::find(all.lent, bytes, [](Buffer& each) { return each.data(); });
  if (buffer == all.lent.end()) fake::die("the profiler was given a buffer that is not its own");
  buffer->resize(valid);
  all.ready.splice(all.ready.end(), all.lent, buffer);
}

void describe(const CUpti_Activity& record, std::ostream& out) {
  if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpy5&>(record);
    out << "copy " << copy.start / ticks << ' ' << copy.end / ticks << '\n';
  } else {
    const auto& kernel = reinterpret_cast<const CUpti_ActivityKernel9&>(record);
    out << kernel.name << ' ' << kernel.start / ticks << ' ' << kernel.end / ticks << '\n';
  }
}

}  // namespace

extern "C" {

std::uint64_t profiler_now() { return fake::nanoseconds_now(); }

void profiler_toggle(bool is_on) {
  for (const CUpti_ActivityKind kind : kinds) (is_on ? cuptiActivityEnable : cuptiActivityDisable)(kind);
}

// False if it will have no GPU activity.
bool profiler_start() {
  static CUpti_SubscriberHandle subscriber = nullptr;
  static const bool is_subscribed = cuptiSubscribe(&subscriber, nullptr, nullptr) == CUPTI_SUCCESS;
  if (!is_subscribed) return false;
  profiler().trace.clear();
  cuptiActivityRegisterTimestampCallback([] { return ticks * fake::nanoseconds_now(); });
  cuptiActivityRegisterCallbacks(lend, take);
  profiler_toggle(true);
  return true;
}

// A line for each record: its name, start and end.
const char* profiler_stop() {
  Profiler& all = profiler();
  profiler_toggle(false);
  if (const std::scoped_lock lock(all.mutex); all.lent.empty()) return "";
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  std::ostringstream out;
  for (Buffer& buffer : std::exchange(all.ready, {})) {
    CUpti_Activity* record = nullptr;
    while (cuptiActivityGetNextRecord(buffer.data(), buffer.size(), &record) == CUPTI_SUCCESS)
      describe(*record, out);
  }
  return (all.trace = out.str()).c_str();
}

void profiler_finalize() { cuptiFinalize(); }
}
