// What mpirun, srun or torchrun tells a process about its job, through the environment.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace flopstat {

struct Placement {
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> ranks;
  // The same in every rank, and safe in a file's name. Empty if the launcher gives none.
  std::string job;

  [[nodiscard]] bool is_one_of_many() const { return rank >= 0 && rank < ranks && ranks > 1; }
};

Placement placement_from_environment();

bool is_rank_variable(std::string_view name);

}  // namespace flopstat
