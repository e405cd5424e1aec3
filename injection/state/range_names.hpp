// The texts and handles that a program gives NVTX.
#pragma once

#include <cstdint>
#include <string>

namespace flopstat::nvtx {

// As UTF-8, cut to a length that a report can show. A null or empty text has a name too.
std::string range_name(const char* text);
std::string range_name(const wchar_t* text);

// A handle is a number and never an address, so that a stale or made-up one does no harm. One text always
// gets the same, and none gets 0.
std::uintptr_t handle_of(const std::string& name);
std::string name_of(std::uintptr_t handle);

// The domain of every library whose ranges would bury the program's.
inline constexpr std::uintptr_t library_domain = 1;
std::uintptr_t domain_named(const std::string& name);

}  // namespace flopstat::nvtx
