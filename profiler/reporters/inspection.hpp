#pragma once

#include "inspect/static_counts.hpp"

namespace flopstat {

inline constexpr std::string_view static_count_caveat =
    "These are instructions in the code, not what executes: loops repeat them, and branches skip them.";

std::string inspection_as_text(const std::string& file, const Inspection& inspection, std::size_t width);
std::string inspection_as_json(const std::string& file, const Inspection& inspection);

}  // namespace flopstat
