// The self-check of probes, which runs this flopstat again under the injection library.
#pragma once

#include "commands/child_process.hpp"
#include "validation/diagnosis.hpp"

namespace flopstat {

// The command of that child is: flopstat doctor --as-probed-program CAPABILITY
inline constexpr std::string_view as_probed_program = "--as-probed-program";

// Returns its exit status.
int be_the_probed_program(int capability);

// Stores a pass or a mismatch. Throws std::runtime_error if the check could not run.
Finding check_probes(int capability);

// Runs the check for each kind of GPU here that `variables` want probes on and that has no result, and tells
// the library of those that pass.
void ensure_probe_check(Variables& variables);

}  // namespace flopstat
