// A kernel can wait for the host or for another launch only by polling memory in a loop.
#pragma once

#include <span>

#include "sass/instruction.hpp"

namespace flopstat {

// Of one function, with those that were compiled into it. The barrier of a cooperative grid is left out,
// since it waits only for the grid's own blocks.
struct Polling {
  bool polls = false;  // reads memory in a way that could see another's writes
  bool in_a_loop = false;
  bool repeats_grid_barrier = false;
  bool calls_by_pointer = false;
};

Polling find_polling(std::span<const sass::Instruction> code, unsigned architecture);

}  // namespace flopstat
