#pragma once

#include <optional>
#include <span>
#include <string>

namespace flopstat {

// The known word that `typed` is a slip or two away from, or the start of.
std::optional<std::string> suggestion_for(std::string_view typed, std::span<const std::string> known);

}  // namespace flopstat
