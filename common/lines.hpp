#pragma once

#include <istream>
#include <string>

namespace flopstat {

// Unlike std::getline, it does not take in all of a huge file that has no lines. Throws std::runtime_error.
bool read_line(std::istream& input, std::string& line, std::size_t longest_mib);

}  // namespace flopstat
