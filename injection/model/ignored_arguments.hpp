// Learns which argument words do not change a kernel's work: padding, seeds, step numbers.
#pragma once

#include <span>

#include "model/launch_group.hpp"

namespace flopstat {

// The key of a launch group within its shape. Clears the ignored words in `arguments`.
std::uint64_t key_of(Words& arguments, std::span<const std::uint32_t> ignored);

// Call when `launch_group` has new times or counts. If several launch groups of its shape did the same work,
// the words they differ in are ignored and the launch groups merge. If a merged launch group's counts vary,
// the shape ignores none again.
void review_ignored_arguments(LaunchGroup& launch_group);

}  // namespace flopstat
