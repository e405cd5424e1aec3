#pragma once

#include <filesystem>

#include "common/output_choice.hpp"
#include "common/profile.hpp"
#include "common/settings.hpp"

namespace flopstat {

// A bad value gets a warning and its default, since it must not stop the program.
Settings settings_from_environment();
bool force_from_environment();
OutputName output_from_environment();

// Sets NVTX_INJECTION64_PATH if it is unset. Code that has already called NVTX does not look again.
void offer_library_to_nvtx();
std::filesystem::path this_library();

// Who this process is. The times are left for the caller.
ProcessRecord describe_this_process(const std::string& job, const Placement& placement);

}  // namespace flopstat
