// What `flopstat run --count exact` asks of one counting run. docs/internals/exact.md gives the method.
#pragma once

#include <filesystem>

namespace flopstat {

struct ExactPlan {
  std::size_t pass = 0;
};

// Each throws on failure.
void store_plan(const std::filesystem::path& file, const ExactPlan& plan);
ExactPlan load_plan(const std::filesystem::path& file);

}  // namespace flopstat
