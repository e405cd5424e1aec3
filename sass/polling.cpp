#include "sass/polling.hpp"

#include <algorithm>
#include <utility>

#include "sass/data_flow.hpp"

namespace flopstat {
namespace {

using namespace sass;
using Code = std::span<const Instruction>;

// Plain and read-only loads may be served from a stale cache for ever, so no kernel can wait with them.
bool is_weak_load(const Instruction& load, unsigned architecture) {
  constexpr unsigned first_strong_on_turing = 8;
  constexpr unsigned read_only = 4;
  const unsigned order = load.memory_order();
  return architecture == turing ? order < first_strong_on_turing : order == 0 || order == read_only;
}

bool is_poll(const Instruction& instruction, unsigned architecture) {
  switch (instruction.opcode()) {
    case ld:
    case ldg:
    case ldg_wide:
      return !is_weak_load(instruction, architecture);
    case membar:
      // Hopper's products have one in their main loop, for shared memory. It shows no more than a barrier
      // does.
      return !instruction.orders_only_its_block();
    case atom:
    case atom_cas:
    case atom_float:
    case atomg:
    case atomg_cas:
    case atomg_float:
      return true;
    default:
      return false;
  }
}

// grid.sync() loads the barrier's word, at the scope of the GPU, until its top bit has flipped.
bool awaits_grid(Code from_load, unsigned architecture) {
  constexpr unsigned exclusive_or = 0x3c;
  const Instruction& load = from_load.front();
  if (load.opcode() != ld || load.memory_order() != (architecture == turing ? 10U : 7U)) return false;
  const Code next = from_load.first(std::min<std::size_t>(from_load.size(), 5));
  const auto flip = std::ranges::find_if(next, [&](const Instruction& each) {
    return each.opcode() == lop3 && each.truth_table() == exclusive_or &&
           each.first_operand() == load.destination();
  });
  return std::any_of(flip, next.end(), [&](const Instruction& each) {
    return each.opcode() == isetp && each.first_operand() == flip->destination() && each.has_immediate() &&
           each.immediate() == ~0U;
  });
}

struct Places {
  std::vector<std::size_t> polls;
  std::vector<std::size_t> barriers;  // where each begins
};

Places find_polls(Code code, unsigned architecture) {
  constexpr std::size_t longest_arrival = 24;
  Places places;
  std::vector<std::size_t>& polls = places.polls;
  const auto take_last = [&](std::size_t& start, auto... opcodes) {
    if (polls.empty() || start - polls.back() > longest_arrival) return;
    if (((code[polls.back()].opcode() != opcodes) && ...)) return;
    start = polls.back();
    polls.pop_back();
  };
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (!is_poll(code[at], architecture)) continue;
    if (awaits_grid(code.subspan(at), architecture)) {
      // It arrives at the barrier with a fence and an atomic addition.
      std::size_t& start = places.barriers.emplace_back(at);
      take_last(start, atom, atomg);
      take_last(start, membar);
    } else {
      polls.push_back(at);
    }
  }
  return places;
}

}  // namespace

Polling find_polling(Code code, unsigned architecture) {
  Places places = find_polls(code, architecture);
  const auto by_pointer = [](const Instruction& each) { return each.is_call() && !each.has_immediate(); };
  Polling found{.polls = !places.polls.empty(), .calls_by_pointer = std::ranges::any_of(code, by_pointer)};
  if (places.polls.empty() && places.barriers.empty()) return found;
  const ControlFlow flow(code, architecture);
  const auto any_repeats = [&](std::vector<std::size_t> sites) {
    if (!sites.empty() && sites.back() >= flow.first_callee()) {
      for (std::size_t at = 0; at < code.size(); ++at) {
        if (code[at].opcode() == call_rel) sites.push_back(at);
      }
    }
    return std::ranges::any_of(sites, [&](std::size_t at) { return flow.can_repeat(at); });
  };
  // __ldcg and volatile are mostly used to stream data. Only an acquire, which drops the cache, also lets
  // other loads poll.
  const bool acquires =
      std::ranges::any_of(code, [](const Instruction& each) { return each.opcode() == cctl; });
  std::vector<std::size_t> loads;
  std::vector<std::size_t> others;
  for (const std::size_t at : places.polls) {
    const bool is_bare_load = code[at].opcode() == ldg && !acquires && at < flow.first_callee();
    (is_bare_load ? loads : others).push_back(at);
  }
  found.in_a_loop = any_repeats(std::move(others)) ||
                    (any_repeats(loads) && may_steer_a_loop(code, architecture, flow, loads));
  found.repeats_grid_barrier = any_repeats(std::move(places.barriers));
  return found;
}

}  // namespace flopstat
