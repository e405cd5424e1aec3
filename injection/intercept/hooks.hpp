#pragma once

#include "session/session.hpp"

namespace flopstat {

// Subscribes the session to the program's CUDA calls and starts its tracing, or throws CudaError and leaves
// CUPTI to others.
void install_hooks(Session& session);

// Switches the hooks that cost each launch time, if Session::is_listening agrees. A launch must not be under
// way when they go off, or its exit hook may never run. Throws CudaError.
void hear_launches(bool hears);

// True once CUPTI has been finalized, by the program or after a fatal error. No call tells of that.
bool hooks_have_gone_quiet(const Api& api);

// Makes every hook inert, as in a forked child.
void disable_hooks();

}  // namespace flopstat
