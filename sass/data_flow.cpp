#include "sass/data_flow.hpp"

#include <algorithm>
#include <bitset>
#include <set>
#include <utility>

namespace flopstat::sass {
namespace {

constexpr unsigned zero_register = 255;

// Those that may hold something that depends on the loads.
class Registers {
 public:
  [[nodiscard]] bool any(unsigned first, unsigned count) const {
    if (first % 2 != 0) count = std::min(count, 1U);  // wider operands are aligned
    for (unsigned each = first; each < std::min(first + count, zero_register); ++each) {
      if (bits_[each]) return true;
    }
    return false;
  }
  void set(unsigned first, unsigned count, bool value) {
    for (unsigned each = first; each < std::min(first + count, zero_register); ++each) bits_[each] = value;
  }
  // True if that added any.
  bool add(const Registers& other) { return std::exchange(bits_, bits_ | other.bits_) != bits_; }

 private:
  std::bitset<zero_register> bits_;
};

enum class Role : std::uint8_t { reads_nothing, computes, carries, compares, loads, stores, unknown };

Role role_of(const Instruction& instruction, unsigned architecture) {
  const unsigned opcode = instruction.opcode();
  const auto is_among = [&](auto... opcodes) { return ((opcode == opcodes) || ...); };
  const bool is_uniform = (opcode >= first_uniform && opcode <= last_uniform && opcode != r2ur) ||
                          (architecture >= 120 && opcode == ui2f);
  const bool is_control = opcode >= first_control && opcode <= last_control && !instruction.is_call();
  if (is_uniform || is_control || is_among(bar, ldcu, nop, plop3, s2ur)) return Role::reads_nothing;
  const bool is_integer = is_among(iadd3, imad, imad_high, imad_wide, lea, lop3) ||
                          (opcode == hfma2_mma && architecture > hopper);
  if (is_integer) return instruction.sets_predicate() ? Role::carries : Role::computes;
  if (is_among(dadd, dfma, dmul, f2i, fadd, ffma, fmul, hadd2, hfma2, hfma2_mma, hmul2, i2f, ldc, mov, mufu,
               sel, shf))
    return Role::computes;
  if (is_among(cs2r, s2r, vote)) return Role::computes;
  // Later architectures reuse it for an integer addition.
  if (opcode == hmma_884 && architecture > turing) return Role::computes;
  if (is_among(fsetp, isetp)) return Role::compares;
  if (is_among(ld, ldg, ldl, lds)) return Role::loads;
  return is_among(st, stg, stl, sts) ? Role::stores : Role::unknown;
}

// How many registers each operand takes. An unused field may hold any number.
struct Widths {
  unsigned first;
  unsigned second;
  unsigned third;
  unsigned result;
};

Widths widths_of(const Instruction& instruction, unsigned architecture) {
  const unsigned most = architecture > hopper && instruction.may_be_wide() ? 2 : 1;
  switch (instruction.opcode()) {
    case cs2r:
    case s2r:
    case vote:
      return {0, 0, 0, 1};
    case ldc:
      return {1, 0, 0, instruction.registers_moved()};
    case f2i:
    case i2f:
    case mov:
    case mufu:
      return {0, most, 0, most};
    case fsetp:
    case hmma_884:
    case isetp:
      return {most, most, 0, most};
    case imad_high:
      return {1, 1, 2, 1};
    case imad_wide:
      return {1, 1, 2, 2};
    case dadd:
    case dfma:
    case dmul:
      return {2, 2, 2, 2};
    default:
      return {most, most, most, most};
  }
}

class Search {
 public:
  Search(std::span<const Instruction> code, unsigned architecture, const ControlFlow& flow)
      : code_(code), flow_(flow), architecture_(architecture), before_(code.size()) {}

  bool steers(std::span<const std::size_t> loads) {
    for (const std::size_t at : loads) add_source(at);
    while (!open_.empty()) {
      const std::size_t at = open_.extract(open_.begin()).value();
      Registers after = before_[at];
      if (!follow(at, after) && flow_.can_repeat(at)) return true;
      const ControlFlow::Jump jump = flow_.from(at);
      if (jump.target == ControlFlow::anywhere) return true;
      for (const std::size_t next : {jump.goes_on ? at + 1 : ControlFlow::nowhere, jump.target}) {
        if (next < code_.size() && before_[next].add(after)) open_.insert(next);
      }
    }
    return false;
  }

 private:
  void add_source(std::size_t at) {
    if (sources_.insert(at).second) open_.insert(at);
  }

  // Any thread may read it back.
  void taint_memory() {
    if (std::exchange(memory_is_tainted_, true)) return;
    for (std::size_t at = 0; at < code_.size(); ++at) {
      if (role_of(code_[at], architecture_) == Role::loads) add_source(at);
    }
  }

  // False if the instruction may steer.
  bool follow(std::size_t at, Registers& registers) {
    const Instruction& instruction = code_[at];
    const auto reads = [&](const Widths& widths) {
      return registers.any(instruction.first_operand(), widths.first) ||
             (instruction.has_three_registers() &&
              registers.any(instruction.second_operand(), widths.second)) ||
             registers.any(instruction.third_operand(), widths.third);
    };
    const auto write = [&](bool tainted, unsigned least, unsigned most) {
      if (tainted || !instruction.is_guarded())
        registers.set(instruction.destination(), tainted ? most : least, tainted);
    };
    const Widths widths = widths_of(instruction, architecture_);
    const Role role = role_of(instruction, architecture_);
    switch (role) {
      case Role::reads_nothing:
        return true;
      case Role::computes:
      case Role::carries: {
        const bool tainted = reads(widths);
        write(tainted, instruction.may_be_wide() ? 1 : widths.result, widths.result);
        return !tainted || role == Role::computes;
      }
      case Role::compares:
        return !reads(widths);
      case Role::loads:
        write(sources_.contains(at) || registers.any(instruction.first_operand(), 2), 1,
              instruction.registers_moved());
        return true;
      case Role::stores:
        if (registers.any(instruction.second_operand(), instruction.registers_moved())) taint_memory();
        return true;
      case Role::unknown:
        break;
    }
    return !(instruction.is_call() ? registers.any(0, zero_register)
                                   : reads({4, 4, 4, 4}) || registers.any(instruction.second_operand(), 4));
  }

  std::span<const Instruction> code_;
  const ControlFlow& flow_;
  unsigned architecture_;
  std::vector<Registers> before_;  // each instruction
  std::set<std::size_t> sources_;
  std::set<std::size_t> open_;
  bool memory_is_tainted_ = false;
};

}  // namespace

bool may_steer_a_loop(std::span<const Instruction> code, unsigned architecture, const ControlFlow& flow,
                      std::span<const std::size_t> loads) {
  return Search(code, architecture, flow).steers(loads);
}

}  // namespace flopstat::sass
