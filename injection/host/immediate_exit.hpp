// _exit, _Exit and quick_exit skip the handlers of atexit. Python's multiprocessing workers all leave so.
#pragma once

#include <chrono>

namespace flopstat {

// From the next `redirect_imports`, those calls wait until `let_exit`, or for `patience`, except in a forked
// child. Call it once.
void delay_immediate_exits(std::chrono::seconds patience);

// True as soon as one waits.
bool wait_for_immediate_exit(std::chrono::milliseconds timeout);
void let_exit();
// For a normal exit on another thread, which would otherwise end the process with its own status.
void yield_to_immediate_exit();

}  // namespace flopstat
