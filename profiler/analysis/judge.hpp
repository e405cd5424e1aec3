#pragma once

#include "analysis/report.hpp"

namespace flopstat {

// Of one work record. Empty if what is known of it leaves the answer open.
Judgement judge(const Figures& figures, const std::optional<GridFill>& fill, const ReportedDevice& device,
                const std::optional<UsefulWork>& useful = {});

}  // namespace flopstat
