// When replaying or blocking a launch could change what the program does.
#pragma once

#include "cuda/launch_call.hpp"
#include "state/device.hpp"
#include "state/program.hpp"

namespace flopstat {

// The host or another stream could write to what the launch reads, while it runs.
bool can_be_signalled(const Program& program, const LaunchCall& call);

// `arguments` still hold their addresses.
std::optional<SkipReason> replay_hazard(const Api& api, const Program& program, const Device& device,
                                        const LaunchCall& call, const Words& arguments);

}  // namespace flopstat
