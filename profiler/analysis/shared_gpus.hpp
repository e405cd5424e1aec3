#pragma once

#include <filesystem>
#include <set>
#include <span>

namespace flopstat {

// The files of the processes that used a GPU while another of them did. Only their first lines are read, and
// one that cannot be is passed over.
std::set<std::filesystem::path> processes_on_shared_gpus(std::span<const std::filesystem::path> files);

}  // namespace flopstat
