#pragma once

#include "commands/child_process.hpp"

namespace flopstat {

// Open MPI, alone among launchers, gives ranks on other hosts only the variables that it is told to. If
// `program` is its launcher, this tells it of `variables`. Returns the command to run.
Arguments forward_through_open_mpi(const std::filesystem::path& program, const Arguments& command,
                                   Variables& variables);

}  // namespace flopstat
