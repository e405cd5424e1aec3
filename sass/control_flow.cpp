#include "sass/control_flow.hpp"

#include <algorithm>

namespace flopstat::sass {

ControlFlow::ControlFlow(std::span<const Instruction> code, unsigned architecture) {
  for (std::size_t at = 0; at < code.size(); ++at) {
    const Instruction& instruction = code[at];
    const auto target = at + 1 + static_cast<std::size_t>(instruction.distance(architecture));
    const bool goes_on = !instruction.is_unconditional();
    switch (instruction.opcode()) {
      case bra:
        jumps_.push_back({at, goes_on, std::min(target, anywhere)});
        break;
      case call_rel:
        if (instruction.has_immediate()) jumps_.push_back({at, true, std::min(target, anywhere)});
        first_callee_ = std::min(first_callee_, instruction.has_immediate() ? target : 0);
        break;
      case sass::exit:
      case ret:
        if (!goes_on) jumps_.push_back({at, false, nowhere});
        break;
      case brx:
      case brxu:
      case jmp:
      case jmx:
      case jmxu:
        jumps_.push_back({at, true, anywhere});
        break;
      default:
        break;
    }
  }
}

ControlFlow::Jump ControlFlow::from(std::size_t at) const {
  const auto jump = next_jump(at);
  return jump != jumps_.end() && jump->at == at ? *jump : Jump{at, true, nowhere};
}

bool ControlFlow::can_repeat(std::size_t at) const {
  const auto own = next_jump(at);
  std::vector<bool> seen(jumps_.size());
  for (std::vector<std::size_t> open = {at + 1}; !open.empty();) {
    const std::size_t from = open.back();
    open.pop_back();
    const auto jump = next_jump(from);
    if (from == anywhere || (from <= at && jump == own)) return true;
    const auto index = static_cast<std::size_t>(jump - jumps_.begin());
    if (jump == jumps_.end() || seen[index]) continue;
    seen[index] = true;
    if (jump->goes_on) open.push_back(jump->at + 1);
    open.push_back(jump->target);
  }
  return false;
}

std::vector<ControlFlow::Jump>::const_iterator ControlFlow::next_jump(std::size_t from) const {
  return std::ranges::lower_bound(jumps_, from, {}, &Jump::at);
}

}  // namespace flopstat::sass
