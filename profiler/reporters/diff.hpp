#pragma once

#include "compare/gate.hpp"
#include "reporters/text/report.hpp"

namespace flopstat {

std::string diff_as_text(const Comparison& comparison, const std::optional<Gate>& gate,
                         const TextOptions& options);
std::string diff_as_json(const Comparison& comparison, const std::optional<Gate>& gate);

}  // namespace flopstat
