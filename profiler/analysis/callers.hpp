// What the user calls the places in their program.
#pragma once

#include <optional>
#include <span>

#include "common/attribution.hpp"

namespace flopstat {

// In a package, and not among the user's own files.
bool is_installed(const std::string& file);

// nvcc gives each kernel one of its name, which is no caller.
bool is_host_function(const FrameRecord& frame, const std::string& kernel);

// The innermost in the user's own files, or if there is none, in a package that they run. `frames` are the
// stack's profile's.
const FrameRecord* users_frame(const StackRecord& stack, std::span<const FrameRecord> frames,
                               const std::string& kernel);

// "train.py:41", or a compiled function's name.
std::string label(const FrameRecord& frame);
// "layers.*.mlp", or the model's class for its own work. Empty outside modules.
std::string module_label(const StackRecord& stack);

}  // namespace flopstat
