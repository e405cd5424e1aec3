// Values as people type them, in options and variables.
#pragma once

#include <string>
#include <string_view>

namespace flopstat {

std::string_view trimmed(std::string_view text);

// Trimmed and in lower case, whatever the program's locale.
std::string folded(std::string_view text);

// Fills in a leading ~ or ~user, which a shell leaves alone in --output=~/x, as do files of variables.
std::string with_home(std::string_view path);

}  // namespace flopstat
