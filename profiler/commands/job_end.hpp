// What is left to do when a profiled command, or one rank of it, has ended.
#pragma once

#include "commands/options.hpp"
#include "flopstat/roster.hpp"

namespace flopstat {

// Measures the peaks that are lacking, and prints the report to stderr.
void report_on(const std::filesystem::path& folder, const View& view);

// Stores the peaks of this rank's GPUs, which the reporting rank may not see. True if this rank is to report.
bool end_rank(const Roster& roster, const View& view);

// For the library's calls of `flopstat report`. False if `words` are not one of those.
bool end_process_for_library(const Arguments& words);

}  // namespace flopstat
