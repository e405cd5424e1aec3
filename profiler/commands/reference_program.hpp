// The program that `validate` profiles, which is this flopstat again.
#pragma once

#include "analysis/report.hpp"
#include "commands/child_process.hpp"
#include "validation/check.hpp"

namespace flopstat {

// Its command is: flopstat validate --as-program DEVICE RUNS [CASE ROUNDS]...
inline constexpr std::string_view as_program = "--as-program";

// `words` start with `as_program`.
void be_the_program(const Arguments& words);

std::filesystem::path make_scratch_folder();
// For a program of flopstat's own, which the user's filters must not reach.
Variables own_program_variables(const std::filesystem::path& folder);

struct ReferenceRun {
  const char* replay;  // a value of --replay
  int runs;
  bool with_peaks = true;
  bool by_probes = false;  // and by calls, with no counters
};
Report profile_references(std::span<const Reference> references, const kernels::Gpu& gpu, ReferenceRun how);

// The figures of the kernels that it launched. A library's reference has a program to itself.
std::vector<Figures> kernels_of(const Reference& reference, const Report& report);

}  // namespace flopstat
