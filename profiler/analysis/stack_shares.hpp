// Divides one process's work among the stacks that launched it.
#pragma once

#include <map>
#include <span>

#include "analysis/figures.hpp"
#include "analysis/processes.hpp"

namespace flopstat {

struct StackWork {
  const StackRecord* stack;  // null if it is not known
  std::size_t kernel;
  Figures figures;
};

// `figures` has one for each work record, with no launches if it is not selected.
std::vector<StackWork> share_among_stacks(const Process& process, std::span<const Figures> figures);

// For each work record, the stack that took most of its time, or null.
std::vector<const StackRecord*> main_stacks(const Profile& profile);

}  // namespace flopstat
