#pragma once

#include <cstdio>
#include <string_view>

namespace flopstat {

// Throws if it cannot all be written.
void print(std::FILE* destination, std::string_view text);
void print_error(std::string_view message);

// Unbuffered. False if it failed, with the cause in errno.
bool write_all(int descriptor, std::string_view text) noexcept;

}  // namespace flopstat
