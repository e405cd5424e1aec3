// A finding as a person reads it.
#pragma once

#include <span>
#include <string>

#include "analysis/findings/finding.hpp"

namespace flopstat {

// Then they are shown by the step.
bool are_all_in_steps(std::span<const Bottleneck> findings);
// "29 ms"
std::string at_stake(const Bottleneck& finding, bool by_step);
// "host-bound"
std::string cause_words(Cause cause);
std::string short_place(const Bottleneck& finding, std::size_t width);
// "Pad N from 32003 to 32064."
std::string advice_sentence(const Bottleneck& finding);

}  // namespace flopstat
