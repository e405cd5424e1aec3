// What both ways of attaching share: by the driver for a whole run, and by the Python API on demand.
#pragma once

#include <unistd.h>

#include <chrono>

#include "host/manners.hpp"
#include "host/own_calls.hpp"
#include "session/session.hpp"

namespace flopstat {

inline constexpr std::chrono::milliseconds tick_period{200};

// 0 until either has been tried.
inline pid_t attached_pid = 0;

// Runs `step` where no exception may escape and no hook should fire. A forked child has nothing to do.
template <class Step>
void as_guest(const Step& step) noexcept {
  if (attached_pid != 0 && attached_pid != getpid()) return;
  const ThreadStateGuard guard;
  const OwnCalls own;
  try {
    step();
  } catch (const std::exception& error) {
    warn(error.what());
  }
}

// Loads CUPTI, names it in `process`, and hooks the program. Throws CudaError.
Session& open_session(const Settings& settings, ProcessRecord& process);

// For libraries that the program has loaded since the last call.
void follow_libraries(Session& session);

// Names the profile's stacks and source files. It reads files, so hold no lock that a launch needs.
void add_names(Session& session, Profile& profile);

bool cupti_is_gone(const Session& session);

// Warns once for each kernel that holds the program up for long. False if none is being counted.
bool watch_counted_launch(const Session& session);

}  // namespace flopstat
