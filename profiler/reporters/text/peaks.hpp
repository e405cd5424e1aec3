#pragma once

#include <span>
#include <string>

#include "peaks/peaks.hpp"

namespace flopstat {

std::string peaks_as_text(std::span<const DevicePeaks> devices);

}  // namespace flopstat
