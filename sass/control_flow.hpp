#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sass/instruction.hpp"

namespace flopstat::sass {

// Where control can go in one function's code. Places are counted in instructions.
class ControlFlow {
 public:
  static constexpr std::size_t nowhere = SIZE_MAX;
  static constexpr std::size_t anywhere = SIZE_MAX - 1;

  struct Jump {
    std::size_t at;
    bool goes_on;  // or may, to the next instruction
    std::size_t target;
  };

  ControlFlow(std::span<const Instruction> code, unsigned architecture);

  // Functions that were compiled into this one follow its own code.
  [[nodiscard]] std::size_t first_callee() const { return first_callee_; }
  // An instruction that moves no control only goes on.
  [[nodiscard]] Jump from(std::size_t at) const;
  // True if it lies in a loop.
  [[nodiscard]] bool can_repeat(std::size_t at) const;

 private:
  [[nodiscard]] std::vector<Jump>::const_iterator next_jump(std::size_t from) const;

  std::vector<Jump> jumps_;
  std::size_t first_callee_ = nowhere;
};

}  // namespace flopstat::sass
