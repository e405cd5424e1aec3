#include "intercept/event_hooks.hpp"

#include <algorithm>

namespace flopstat {
namespace {

void created(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<cuEventCreate_params>(call);
  if ((from.Flags & CU_EVENT_DISABLE_TIMING) != 0) return;
  session.update([&](Program& program) { program.timers.created(*from.phEvent); });
}

void destroying(Session& session, const CUpti_CallbackData& call) {
  session.update(
      [&](Program& program) { program.timers.destroyed(parameters<cuEventDestroy_v2_params>(call).hEvent); });
}

// Every version starts with the event and the stream.
template <bool per_thread>
void recording(Session& session, const CUpti_CallbackData& call) {
  const auto& from = parameters<cuEventRecord_params>(call);
  session.before_event_record(call.context, from.hEvent, explicit_stream(from.hStream, per_thread));
}

// The program is told what it would have measured without the pauses for counting.
void read(Session& session, const CUpti_CallbackData& call) {
  struct Parameters {
    float* milliseconds;
    CUevent start;
    CUevent end;
  };
  const auto& from = parameters<Parameters>(call);
  double paused = 0;
  session.update([&](Program& program) { paused = 1e3 * program.timers.read(from.start, from.end); });
  if (paused <= 0) return;
  constexpr double shortest = 1e-3;
  *from.milliseconds = static_cast<float>(std::max(*from.milliseconds - paused, shortest));
}

}  // namespace

std::vector<Hook> event_hooks() {
  return {
      {FLOPSTAT_DRIVER(cuEventCreate), nullptr, created},
      {FLOPSTAT_DRIVER(cuEventDestroy_v2), destroying},
      {FLOPSTAT_DRIVER(cuEventRecord), recording<false>},
      {FLOPSTAT_DRIVER(cuEventRecord_ptsz), recording<true>},
      {FLOPSTAT_DRIVER(cuEventRecordWithFlags), recording<false>},
      {FLOPSTAT_DRIVER(cuEventRecordWithFlags_ptsz), recording<true>},
      {FLOPSTAT_DRIVER(cuEventElapsedTime), nullptr, read},
      {.on_success = read, .name = "cuEventElapsedTime_v2"},
  };
}

}  // namespace flopstat
