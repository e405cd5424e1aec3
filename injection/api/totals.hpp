#pragma once

#include "common/profile.hpp"
#include "flopstat/flopstat.h"

namespace flopstat {

// Writes as many of the profile's totals as the caller's version of the struct has room for.
flopstat_status fill_totals(const Profile& profile, flopstat_totals* totals);

}  // namespace flopstat
