#include "sass/probe_sites.hpp"

#include <algorithm>
#include <array>

#include "sass/flop_counts.hpp"
#include "sass/refusal.hpp"

namespace flopstat::sass {
namespace {

bool is_indirect_jump(const Instruction& instruction) {
  return instruction.opcode() == brx || instruction.opcode() == brxu;
}

bool is_warpgroup_product(const Instruction& instruction) { return instruction.opcode() >= hgmma; }

class SiteFinder {
 public:
  explicit SiteFinder(const SiteRequest& request) : request_(request), code_(request.code) {}

  void add_block(std::size_t begin, std::size_t end) {
    Increments unguarded;
    Places always_counted;
    std::map<unsigned, std::size_t> by_guard;  // sites since a predicate could last change
    for (std::size_t at = begin; at < end; ++at) {
      const Instruction& instruction = code_[at];
      const unsigned guard = instruction.guard();
      const bool keeps_predicates =
          instruction.opcode() == mufu ||
          (instruction.opcode() < ld && increment_of(instruction, request_.architecture));
      if (!keeps_predicates && !is_other(instruction)) by_guard.clear();
      if (is_counted(instruction) && instruction.is_guarded()) {
        if (!by_guard.contains(guard)) by_guard[guard] = best_place(at, at + 1);
        add(instruction, sites[by_guard[guard]][guard]);
        members[{by_guard[guard], guard}].insert(at);
      } else {
        add(instruction, unguarded);
        if (is_counted(instruction)) always_counted.insert(at);
      }
      if (!keeps_predicates) by_guard.clear();
    }
    if (unguarded.empty()) return;
    members[{begin, Instruction::always}] = std::move(always_counted);
    const auto shared = sites.lower_bound(begin);
    sites[shared != sites.end() ? shared->first : best_place(begin, end)][Instruction::always] = unguarded;
  }

  std::map<std::size_t, Site> sites;
  std::map<std::pair<std::size_t, unsigned>, Places> members;  // by a place in their block, and predicate

 private:
  [[nodiscard]] bool is_other(const Instruction& instruction) const {
    return request_.with_other_instructions &&
           (is_integer_instruction(instruction) || is_special_instruction(instruction));
  }

  [[nodiscard]] bool is_counted(const Instruction& instruction) const {
    return increment_of(instruction, request_.architecture) || is_other(instruction);
  }

  void add(const Instruction& instruction, Increments& sums) const {
    if (const std::optional<Increment> increment = increment_of(instruction, request_.architecture)) {
      if (increment->amount == 0) throw Refusal("has an unknown form of arithmetic");
      sums[increment->counter] += increment->amount;
    }
    if (!request_.with_other_instructions) return;
    if (instruction.opcode() == igmma || instruction.opcode() == imnmx)
      throw Refusal("has an instruction that the counters may take for an integer one");
    if (is_integer_instruction(instruction)) ++sums[Counter::integer];
    if (is_special_instruction(instruction)) ++sums[Counter::special];
  }

  // The lower, the better an instruction is to move into a probe. Warpgroup products are never moved: they
  // run on behind the instructions that follow them.
  [[nodiscard]] std::optional<int> cost_of_moving(const Instruction& instruction) const {
    constexpr std::array<unsigned, 20> plain = {fadd,  fmul,  ffma,      dadd, dmul,   dfma,  hadd2,
                                                hmul2, hfma2, hfma2_mma, mov,  imad,   iadd3, viadd,
                                                lop3,  lea,   isetp,     umov, uiadd3, r2ur};
    if (std::ranges::count(plain, instruction.opcode()) > 0) return 0;
    if (instruction.opcode() == nop) return 1;
    if (is_counted(instruction) && !is_warpgroup_product(instruction)) return 2;
    if (instruction.opcode() == ldc || instruction.opcode() == uldc) return 3;
    return std::nullopt;
  }

  [[nodiscard]] std::size_t best_place(std::size_t begin, std::size_t end) const {
    std::optional<std::pair<int, std::size_t>> best;
    const std::size_t first = request_.is_kernel ? 1 : 0;
    for (std::size_t at = std::max(begin, first); at < end && (!best || best->first > 0); ++at) {
      const std::optional<int> cost = request_.pinned.contains(at) ? std::nullopt : cost_of_moving(code_[at]);
      if (cost && (!best || *cost < best->first)) best = {*cost, at};
    }
    if (!best) throw Refusal("has arithmetic with no place for a probe");
    return best->second;
  }

  const SiteRequest& request_;
  std::span<const Instruction> code_;
};

std::size_t target_of(const SiteRequest& request, std::size_t at) {
  return at + 1 + static_cast<std::size_t>(request.code[at].distance(request.architecture));
}

// No thread that has counted can be at an earlier place. The test of bounds that most kernels begin with
// thus needs no probe.
std::size_t earliest_after_counting(const SiteRequest& request, std::size_t first_site) {
  const std::span code = request.code;
  std::size_t earliest = first_site;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (is_indirect_jump(code[at])) return 0;
    if (code[at].opcode() == call_rel) earliest = std::min({earliest, at, target_of(request, at)});
  }
  // Calls come first, since a thread that has returned from one may then jump back.
  for (std::size_t at = code.size(); at-- > earliest;) {
    if (code[at].opcode() == bra) earliest = std::min(earliest, target_of(request, at));
  }
  return earliest;
}

}  // namespace

ProbeSites find_sites(const SiteRequest& request) {
  const std::span code = request.code;
  // A false boundary only costs a probe, so every control instruction is taken to have a target.
  Places starts = request.jump_targets;
  starts.insert(0);
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (!code[at].may_move_control()) continue;
    starts.insert({at + 1, std::min(target_of(request, at), code.size())});
    const bool is_direct = code[at].opcode() == bra || code[at].opcode() == call_rel;
    if (request.is_kernel && is_direct && target_of(request, at) == 0)
      throw Refusal("jumps back to its start");
    if (is_indirect_jump(code[at]) && request.jump_targets.empty())
      throw Refusal("jumps to places that it does not list");
  }
  starts.insert(code.size());
  SiteFinder finder(request);
  for (auto start = starts.begin(); *start < code.size(); ++start)
    finder.add_block(*start, *std::next(start));

  ProbeSites found{.counting = std::move(finder.sites)};
  for (auto& [key, places] : finder.members) found.counted_together.push_back(std::move(places));
  if (found.counting.empty() && !request.has_company) return found;
  const std::size_t earliest =
      request.has_company ? 0 : earliest_after_counting(request, found.counting.begin()->first);
  for (std::size_t at = earliest; at < code.size(); ++at) {
    if (code[at].opcode() == sass::exit) found.exits.insert(at);
  }
  return found;
}

}  // namespace flopstat::sass
