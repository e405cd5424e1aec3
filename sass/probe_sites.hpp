#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>

#include "common/counters.hpp"
#include "sass/instruction.hpp"

namespace flopstat::sass {

// Places in a kernel's code, counted in instructions.
using Places = std::set<std::size_t>;

// What a thread adds when it passes one place, by the predicate that must hold.
using Site = std::map<unsigned, std::map<Counter, std::uint32_t>>;

struct ProbeSites {
  std::map<std::size_t, Site> counting;  // one for each basic block, and more for predicated arithmetic
  Places exits;                          // that a thread can reach after it has counted
};

// `jump_targets` are those of indirect branches. The instructions at `pinned` must stay where they are.
// Throws Refusal.
ProbeSites find_sites(std::span<const Instruction> code, const Places& jump_targets, const Places& pinned);

}  // namespace flopstat::sass
