// Which CUPTI metrics to read on each chip, and in which passes.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/counters.hpp"

namespace flopstat {

struct Metric {
  std::string name;
  Counter counter;
  double weight = 1;            // the metric adds this much to the counter
  double ops_per_activity = 0;  // operations in one unit of tensor activity; 0 where not measured
};

// Metrics that the hardware collects in one run of a kernel.
using Pass = std::vector<Metric>;

// Every chip starts with these two passes. The later ones hold tensor types, commonest first.
inline constexpr std::size_t instruction_pass = 0;  // patches the kernel, so it gives no duration
inline constexpr std::size_t memory_pass = 1;       // bytes, tensor activity, and the tensor types that fit

// One bit for each of a chip's passes.
using PassSet = std::uint32_t;
constexpr PassSet just(std::size_t pass) { return PassSet{1} << pass; }
constexpr std::size_t first_of(PassSet passes) { return static_cast<std::size_t>(std::countr_zero(passes)); }

struct Chip {
  std::vector<std::string_view> names;
  std::vector<Pass> passes;
  PassSet refused = 0;  // by the loaded CUPTI
};

inline PassSet all_passes(const Chip& chip) { return just(chip.passes.size()) - 1; }

// The chip's tensor activity shows when all of a kernel's operations have been found.
bool explains_activity(const Chip& chip);
// The passes that can hold operations of these types. Where the activity tells, that is taken to be all.
PassSet tensor_passes(const Chip& chip, PrecisionSet types);

// `all` adds `other_instructions` to the first two passes, where they fit.
enum class Instructions : std::uint8_t { fp, all };

// The tables as written. chip_fit.hpp suits one to a CUPTI.
std::span<const Chip> chips(Instructions instructions = Instructions::fp);
const Chip* find_chip(std::string_view name, Instructions instructions = Instructions::fp);

}  // namespace flopstat
