#pragma once

#include "sass/control_flow.hpp"

namespace flopstat::sass {

// False only if what these loads read is sure to go into nothing but arithmetic, addresses and stores, in
// every loop. It then cannot decide when a loop ends.
bool may_steer_a_loop(std::span<const Instruction> code, unsigned architecture, const ControlFlow& flow,
                      std::span<const std::size_t> loads);

}  // namespace flopstat::sass
