#pragma once

#include "reporters/diff.hpp"

namespace flopstat {

// "+10.2%"
std::string signed_percent(double value);
// "2.1%", or "n/a"
std::string noise_text(const Change& change);
// "+20.0%", "=" within its error, or "n/a"
std::string count_text(const Change& change);

// The rows that failed the gate come first, and are never cut off.
std::string diff_table(const Comparison& comparison, const Gate& gate, const TextOptions& options);

}  // namespace flopstat
