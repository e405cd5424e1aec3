#pragma once

#include <cstdint>

namespace flopstat {

// Where stacks are sampled, one launch in so many is drawn. The error of a share follows from it.
inline constexpr std::uint64_t stack_odds = 16;

}  // namespace flopstat
