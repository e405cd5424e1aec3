#include "sass/patcher.hpp"

#include <algorithm>

#include "sass/assembler.hpp"
#include "sass/refusal.hpp"

namespace flopstat::sass {
namespace {

using namespace assemble;
using Code = std::vector<Instruction>;
using Sums = std::map<Counter, Field>;  // the first register of each pair

constexpr Field line_bytes = sums_in_a_line * sizeof(std::uint64_t);
// The hardware keeps the last two of a thread's registers for itself.
constexpr unsigned hidden_registers = 2;

// Where sums are kept until a thread exits.
class Accumulators {
 public:
  Accumulators() = default;
  Accumulators(const Accumulators&) = delete;
  Accumulators& operator=(const Accumulators&) = delete;
  virtual ~Accumulators() = default;

  virtual void clear(Code& code) const = 0;
  virtual void count(Code& code, Field guard, const Increments& increments) const = 0;
  // Comes before an exit with that guard.
  virtual void flush(Code& code, Field guard, Field argument_offset) const = 0;
  // Of the kernel's own, at an exit.
  [[nodiscard]] virtual bool reuses_registers() const = 0;
};

// A warp's sums, in uniform registers that the kernel never writes. Its occupancy stays as it was.
class WarpSums final : public Accumulators {
 public:
  // A thread that exits has no more use for its own.
  static constexpr unsigned scratch_registers = 6;

  // The first of `free` may be a single register, and the others are pairs.
  WarpSums(const Architecture& on, std::span<const Counter> counters, std::span<const Field> free)
      : on_(on), spare_(free[0]) {
    for (const Counter counter : counters) sums_.emplace(counter, free[sums_.size() + 1]);
  }

  void clear(Code& code) const override {
    for (const auto& [counter, sum] : sums_)
      code.insert(code.end(), {clear_uniform(sum), clear_uniform(sum + 1)});
  }

  void count(Code& code, Field guard, const Increments& increments) const override {
    code.insert(code.end(), {lanes_where(spare_, guard), count_bits(spare_)});
    for (const auto& [counter, amount] : increments)
      code.push_back(add_uniform_product(sums_.at(counter), spare_, amount));
  }

  // All but one of the exiting threads go at once, and that one carries the sums.
  void flush(Code& code, Field guard, Field argument_offset) const override {
    constexpr Field lane = 0;
    constexpr Field line = 1;
    constexpr Field address = 2;
    constexpr Field value = 4;
    const Field follows = guard % negated == 0 ? 1 : 0;  // any predicate but the guard's
    code.insert(code.end(),
                {read_special(lane, Special::lane, guard, all_barriers),
                 read_special(line, Special::multiprocessor, guard),
                 load_pointer_argument(address, argument_offset, guard), lanes_where(spare_, guard),
                 highest_bit(spare_), keep_constant_bits(line, lines_of_sums - 1, guard, own_barrier),
                 differs_from_uniform(follows, lane, spare_, guard),
                 guard == always ? exit_if(follows) : exit_if(guard, follows),
                 add_product(address, line, line_bytes, guard)});
    for (Field offset = 0; const auto& [counter, sum] : sums_) {
      code.insert(code.end(),
                  {copy_uniform(value, sum, guard, own_barrier), copy_uniform(value + 1, sum + 1, guard),
                   add_atomically(on_, address, offset, value, guard)});
      offset += sizeof(std::uint64_t);
    }
    // The warp's other threads go on from zero, unless none has exited.
    code.insert(code.end(), {lanes_where(spare_, guard), count_bits(spare_), decrement(on_, spare_)});
    for (const auto& [counter, sum] : sums_)
      code.insert(code.end(), {keep_bits(on_, sum, spare_), keep_bits(on_, sum + 1, spare_)});
  }

  [[nodiscard]] bool reuses_registers() const override { return true; }

 private:
  const Architecture& on_;
  Field spare_;
  Sums sums_;
};

// Each thread's sums, in registers beyond the kernel's.
class ThreadSums final : public Accumulators {
 public:
  ThreadSums(const Architecture& on, std::span<const Counter> counters, unsigned registers)
      : on_(on), address_(registers + (registers % 2)), one_(address_ + 2), line_(address_ + 3) {
    for (const Counter counter : counters) sums_.emplace(counter, address_ + 4 + (2 * sums_.size()));
  }

  void clear(Code& code) const override {
    code.push_back(set(one_, 1));
    clear_where(code, always);
  }

  void count(Code& code, Field guard, const Increments& increments) const override {
    for (const auto& [counter, amount] : increments)
      code.push_back(add_product(sums_.at(counter), one_, amount, guard));
  }

  void flush(Code& code, Field guard, Field argument_offset) const override {
    code.insert(code.end(), {read_special(line_, Special::lane, guard),
                             load_pointer_argument(address_, argument_offset, guard),
                             keep_constant_bits(line_, lines_of_sums - 1, guard, own_barrier),
                             add_product(address_, line_, line_bytes, guard)});
    for (Field offset = 0; const auto& [counter, sum] : sums_) {
      code.push_back(add_atomically(on_, address_, offset, sum, guard));
      offset += sizeof(std::uint64_t);
    }
    clear_where(code, guard);  // an exit's second predicate may keep the thread
  }

  [[nodiscard]] bool reuses_registers() const override { return false; }
  [[nodiscard]] unsigned registers_needed() const {
    return static_cast<unsigned>(address_ + 4 + (2 * sums_.size()) + hidden_registers);
  }

 private:
  void clear_where(Code& code, Field guard) const {
    for (const auto& [counter, sum] : sums_)
      code.insert(code.end(), {set(sum, 0, guard, own_barrier), set(sum + 1, 0, guard)});
  }

  const Architecture& on_;
  Field address_;
  Field one_;
  Field line_;
  Sums sums_;
};

std::vector<Field> free_uniform_pairs(const PatchRequest& request) {
  constexpr Field last = 60;  // the next pair has the zero register
  constexpr Field first_kept_by_callees = 36;
  std::vector<Field> pairs;
  for (Field pair = last; pair >= (request.calls_out ? first_kept_by_callees : 4); pair -= 2) {
    if (!request.survey.written_uniform_pairs[pair / 2]) pairs.push_back(pair);
  }
  return pairs;
}

// The compiler leaves these alone even where it runs out of registers.
std::vector<Field> with_reserved_registers(std::vector<Field> pairs, const PatchRequest& request) {
  constexpr Field last_single = 62;
  const std::bitset<32>& written = request.survey.written_uniform_pairs;
  if (!request.architecture.is_proven() || request.calls_out || written[0] || written[1] ||
      written[last_single / 2])
    return pairs;
  pairs.insert(pairs.begin(), last_single);
  pairs.insert(pairs.end(), {2, 0});
  return pairs;
}

// One sum of operations for each precision, in place of one for each kind of instruction.
Increments by_precision(const Increments& increments) {
  Counts counts;
  for (const auto& [counter, amount] : increments) counts[counter] = amount;
  const Operations done = operations(counts);
  Increments merged;
  for (const Precision precision : all_of<Precision>) {
    if (done[precision] > 0) merged[counter_of(precision)] = static_cast<std::uint32_t>(done[precision]);
  }
  return merged;
}

std::vector<SitedCode> by_precision(std::span<const SitedCode> functions) {
  std::vector<SitedCode> merged(functions.begin(), functions.end());
  for (SitedCode& function : merged) {
    for (auto& [at, site] : function.sites.counting) {
      for (auto& [guard, increments] : site) increments = by_precision(increments);
    }
  }
  return merged;
}

std::vector<Counter> counters_in(std::span<const SitedCode> functions) {
  std::set<Counter> counters;
  for (const SitedCode& function : functions) {
    for (const auto& [at, site] : function.sites.counting) {
      for (const auto& [guard, increments] : site) {
        for (const auto& [counter, amount] : increments) counters.insert(counter);
      }
    }
  }
  return {counters.begin(), counters.end()};
}

// The compiler gives no barrier to a memory instruction whose registers nothing reuses before an exit, or
// that a later one's barrier covers. A probe does reuse them. A further barrier can only make a wait longer.
void add_missing_barriers(Code& code) {
  constexpr Field last_barrier = 5;
  constexpr unsigned zero_register = 255;
  for (Instruction& instruction : code) {
    const unsigned opcode = instruction.opcode();
    const bool loads =
        (opcode >= ld && opcode <= lds) || opcode == ldg_wide || opcode == ldsm || opcode == s2r;
    const bool stores = (opcode >= st && opcode <= cctl) ||
                        (opcode >= first_surface && opcode <= atomg_cas) || opcode == stsm ||
                        opcode == stg_wide || opcode == ldgsts || opcode == stas || opcode == redas;
    // CCTL.IVALL reads no register, and is illegal with a barrier.
    if (opcode == cctl && instruction.first_operand() == zero_register) continue;
    if (instruction.bits(110, 3) != no_barrier) continue;
    if (loads && instruction.destination() < WarpSums::scratch_registers) {
      instruction.high ^= (no_barrier ^ last_barrier) << 46U;
    } else if (stores && instruction.bits(113, 3) == no_barrier) {
      instruction.high ^= (no_barrier ^ last_barrier) << 49U;
    }
  }
}

template <class Probe>
void divert(const Architecture& on, Code& code, std::size_t at, const Probe& probe) {
  constexpr Field reuse_flags = Field{15} << 58U;  // promises about the very next instruction
  Instruction moved = code[at];
  moved.high &= ~reuse_flags;
  if (at > 0) code[at - 1].high &= ~reuse_flags;
  code[at] = jump(on, at, code.size(), moved.bits(116, 6));
  const std::size_t start = code.size();
  probe();
  if (!on.is_proven()) {
    for (Instruction& added : std::span(code).subspan(start)) added = with_longest_stall(added);
  }
  if (moved.opcode() == sass::exit) moved.high |= own_barrier << 52U;
  code.push_back(moved);
  code.push_back(jump(on, code.size(), at + 1));
}

Code with_probes(const PatchRequest& request, const SitedCode& function, bool is_kernel,
                 const Accumulators& sums) {
  const ProbeSites& sites = function.sites;
  Code code(function.code.begin(), function.code.end());
  if (sums.reuses_registers()) add_missing_barriers(code);
  const Architecture& on = request.architecture;
  if (is_kernel) divert(on, code, 0, [&] { sums.clear(code); });
  for (const auto& [at, site] : sites.counting) {
    divert(on, code, at, [&, &by_guard = site] {
      for (const auto& [guard, increments] : by_guard) sums.count(code, guard, increments);
    });
  }
  for (const std::size_t at : sites.exits)
    divert(on, code, at, [&, guard = code[at].guard()] { sums.flush(code, guard, request.argument_offset); });
  // The GPU fetches beyond the last instruction, as the compiler's own padding shows.
  constexpr std::size_t line = 8;
  code.resize(((code.size() / line) + 2) * line, no_operation());
  return code;
}

std::vector<Code> with_probes(const PatchRequest& request, std::span<const SitedCode> functions,
                              const Accumulators& sums) {
  std::vector<Code> all;
  for (const SitedCode& function : functions)
    all.push_back(with_probes(request, function, all.empty(), sums));
  return all;
}

std::optional<PatchedCode> with_warp_sums(const PatchRequest& request, std::span<const SitedCode> functions,
                                          std::span<const Field> free) {
  const std::vector<Counter> counters = counters_in(functions);
  if (free.size() <= counters.size() || request.survey.has_exit_with_two_predicates) return std::nullopt;
  return PatchedCode{with_probes(request, functions, WarpSums(request.architecture, counters, free)),
                     counters, std::max(request.registers, WarpSums::scratch_registers + hidden_registers)};
}

std::optional<PatchedCode> with_thread_sums(const PatchRequest& request) {
  constexpr unsigned most_registers = 255;
  const std::vector<Counter> counters = counters_in(request.functions);
  const ThreadSums sums(request.architecture, counters, request.registers);
  if (!request.may_take_registers || !request.architecture.is_proven() || request.survey.resizes_registers ||
      request.calls_out || sums.registers_needed() > most_registers)
    return std::nullopt;
  return PatchedCode{with_probes(request, request.functions, sums), counters, sums.registers_needed(), true};
}

}  // namespace

PatchedCode add_probes(const PatchRequest& request) {
  const unsigned first = request.functions.front().code.front().opcode();
  // Code for sm_87 first tests whether to set up its barriers, and any other loads its stack pointer.
  const bool is_known_start =
      request.architecture.number == 87 ? first == isetp : first == ldc || first == mov || first == imad;
  if (!is_known_start) throw Refusal("begins in an unknown way");
  if (counters_in(request.functions).size() > sums_in_a_line)
    throw Refusal("has too many kinds of arithmetic");
  // Which registers a callee keeps is known only there.
  if (request.calls_out && !request.architecture.is_proven()) throw Refusal("calls vprintf");
  const std::vector<Field> pairs = free_uniform_pairs(request);
  std::optional<PatchedCode> patched = with_warp_sums(request, request.functions, pairs);
  if (!patched) patched = with_thread_sums(request);
  if (!patched && !request.needs_each_kind)
    patched =
        with_warp_sums(request, by_precision(request.functions), with_reserved_registers(pairs, request));
  if (!patched) throw Refusal("leaves no register free");
  return *std::move(patched);
}

}  // namespace flopstat::sass
