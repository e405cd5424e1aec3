#pragma once

#include "analysis/figures.hpp"
#include "peaks/peaks.hpp"

namespace flopstat {

using Roofs = EnumArray<Precision, std::optional<Roof>>;

// One work record's figures, compared with its GPU's peaks. `given` is for a launch, and replaces its FLOPs.
Figures figures_of(const WorkRecord& work, const WorkEstimate& estimate, const KernelRecord& kernel,
                   const Roofs& roofs, const std::optional<Operations>& given);

}  // namespace flopstat
