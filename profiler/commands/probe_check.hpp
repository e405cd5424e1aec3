// The self-check of probes, which runs this flopstat again under the injection library.
#pragma once

#include "commands/child_process.hpp"
#include "validation/diagnosis.hpp"

namespace flopstat {

// The command of that child is: flopstat doctor --as-probed-program
inline constexpr std::string_view as_probed_program = "--as-probed-program";

// Returns its exit status.
int be_the_probed_program();

// Stores a pass or a mismatch. Throws std::runtime_error if the check could not run.
Finding check_probes();

// Runs the check if this machine has a GPU for it and no result, and tells the library of a pass.
void ensure_probe_check(Variables& variables);

}  // namespace flopstat
