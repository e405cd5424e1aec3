// Stands between the program and the public functions of NVIDIA's math libraries, which are left as they are.
#pragma once

#include <functional>

#include "model/call.hpp"

namespace flopstat {

// Runs on the thread that makes the call, and is never nested. It returns what `make_call` does.
using CallHook = int (*)(const Call& call, const std::function<int()>& make_call);

// From the next `redirect_imports`, for the program's imports and for what it gets from dlsym. Call it once.
void intercept_library_calls(CallHook hook);
// Calls then go straight through.
// The hook is called only while this is on. Plans and descriptors are followed regardless.
void describe_library_calls(bool describes);
void stop_intercepting_calls();

}  // namespace flopstat
