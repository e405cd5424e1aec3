// Suits the metric tables to what the loaded CUPTI lists, which differs by chip and by release.
#pragma once

#include <set>
#include <string>

#include "common/chips.hpp"

namespace flopstat {

// Without a suffix such as ".sum".
using MetricNames = std::set<std::string, std::less<>>;

// The chip's table, or for an unknown chip the nearest one. Bytes take another name or are left out. A pass
// that lacks any other metric is refused.
Chip fit_chip(std::string_view name, const MetricNames& listed, Instructions instructions = Instructions::fp);

// The listed tensor types that the chip's passes leave out, in whole or in part.
std::vector<std::string> unread_tensor_types(const Chip& chip, const MetricNames& listed);

}  // namespace flopstat
