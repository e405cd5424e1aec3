#pragma once

#include <string>
#include <string_view>

namespace flopstat {

// One line of UTF-8 that XML and JSON can both hold. Any other byte is spelled out, as by `printable`.
std::string plain_text(std::string_view text);

}  // namespace flopstat
