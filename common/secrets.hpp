// Profiles and reports get shared, and command lines hold passwords and tokens.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace flopstat {

// With *** for the values of secret-looking names, for credentials in URLs, and for well-known tokens.
std::vector<std::string> without_secrets(std::span<const std::string> command);

// For a message that may quote some of the `words`.
std::string without_secrets(std::string message, std::span<const std::string> words);

}  // namespace flopstat
