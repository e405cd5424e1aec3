// The NVTX ranges that are open now. NVTX may be called before CUDA starts, in a process that never starts
// it, and during exit, so this needs no session and is never destroyed. Any thread may use it.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "model/range_event.hpp"

namespace flopstat::open_ranges {

// Each domain has its own stack of pushed ranges.
using Domain = std::uintptr_t;

// These return the level of the range in its domain, from 0, or -1 if there is none to pop.
int push(Domain domain, std::string name);
int pop(Domain domain);

std::uint64_t start(std::string name);
void end(std::uint64_t range);

// Moves on with each of the calls above. It stays 0 in a program that has no ranges.
inline constinit std::atomic<std::uint64_t> changes = 0;

// The ranges, outermost first, that a launch by this thread belongs to.
// docs/internals/regions.md gives the rules.
std::vector<std::string> of_a_launch();

struct Events {
  std::vector<RangeEvent> events;
  bool lacks_some = false;  // they were not taken in time
};
// Until this is called, only the entries into ranges that are still open are kept.
void keep_events();
// Their times are on the caller's clock, which reads `now`, and none is before 0.
Events take_events(std::int64_t now);

inline constexpr const char* ambiguous = "(ambiguous)";

}  // namespace flopstat::open_ranges
