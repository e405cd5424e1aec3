// Learns which argument words do not change a kernel's work: padding, seeds, step numbers.
#pragma once

#include <span>

#include "model/kind.hpp"

namespace flopstat {

// The key of a kind within its shape. Clears the ignored words in `arguments`.
std::uint64_t key_of(Words& arguments, std::span<const std::uint32_t> ignored);

// Call when `kind` has new times or counts. If several kinds of its shape did the same work, the words they
// differ in are ignored and the kinds merge. If a merged kind's counts vary, the shape ignores none again.
void review_ignored_arguments(Kind& kind);

}  // namespace flopstat
