#pragma once

#include <string_view>

#include "common/profile.hpp"

namespace flopstat {

// Why the work was not counted, and what would count it.
std::string_view explain(SkipReason skip_reason);

inline constexpr std::string_view no_flops_hint =
    "That is right for a copy or an integer kernel. Otherwise the compiler may have removed arithmetic whose "
    "result is never stored.";

}  // namespace flopstat
