// Completion in the shell, from the same options that make the help.
#pragma once

#include <span>

#include "commands/commands.hpp"

namespace flopstat {

// For bash, zsh or fish.
std::string_view completion_script(std::string_view shell);

// What the last of `words` may become, a line each. Nothing leaves the choice of a file to the shell. The
// first command is the default one.
std::string completions(std::span<const Command> commands, std::span<const std::string> words);

}  // namespace flopstat
