#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "common/counters.hpp"
#include "sass/architecture.hpp"

namespace flopstat::sass {

// Places in a function's code, counted in instructions.
using Places = std::set<std::size_t>;

using Increments = std::map<Counter, std::uint32_t>;
// What a thread adds when it passes one place, by the predicate that must hold.
using Site = std::map<unsigned, Increments>;

struct ProbeSites {
  std::map<std::size_t, Site> counting;  // one for each basic block, and more for predicated arithmetic
  Places exits;                          // that a thread can reach after it has counted
  std::vector<Places> counted_together;  // the instructions of each site and predicate
};

// A kernel, or a function of its that has a section of its own.
struct SitedCode {
  std::span<const Instruction> code;
  ProbeSites sites;
};

struct SiteRequest {
  std::span<const Instruction> code;
  unsigned architecture = hopper;
  Places jump_targets{};  // of indirect branches
  Places pinned{};        // these instructions must stay where they are
  bool with_other_instructions = false;
  bool is_kernel = true;     // its first instruction then has the probe that clears the sums
  bool has_company = false;  // of functions in other sections, where a thread may have counted
};

// Throws Refusal.
ProbeSites find_sites(const SiteRequest& request);

}  // namespace flopstat::sass
