#pragma once

#include <filesystem>
#include <istream>
#include <string>

#include "common/profile.hpp"

namespace flopstat {

enum class Extent : std::uint8_t { whole, process_and_devices };

// Throws std::runtime_error with `source`, the line and the cause.
Profile read_profile(std::istream& input, const std::string& source, Extent extent = Extent::whole);
Profile read_profile(const std::filesystem::path& file, Extent extent = Extent::whole);

}  // namespace flopstat
