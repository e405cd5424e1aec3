#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "common/counters.hpp"
#include "sass/architecture.hpp"

namespace flopstat::sass {

// Places in a kernel's code, counted in instructions.
using Places = std::set<std::size_t>;

// What a thread adds when it passes one place, by the predicate that must hold.
using Site = std::map<unsigned, std::map<Counter, std::uint32_t>>;

struct ProbeSites {
  std::map<std::size_t, Site> counting;  // one for each basic block, and more for predicated arithmetic
  Places exits;                          // that a thread can reach after it has counted
  std::vector<Places> counted_together;  // the instructions of each site and predicate
};

struct SiteRequest {
  std::span<const Instruction> code;
  unsigned architecture = hopper;
  Places jump_targets{};  // of indirect branches
  Places pinned{};        // these instructions must stay where they are
  bool with_other_instructions = false;
};

// Throws Refusal.
ProbeSites find_sites(const SiteRequest& request);

}  // namespace flopstat::sass
