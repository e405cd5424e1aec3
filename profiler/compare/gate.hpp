// The rule of `flopstat diff --fail-above`. docs/internals/diff.md states it.
#pragma once

#include "compare/comparison.hpp"

namespace flopstat {

// The values are the exit statuses.
enum class Outcome : std::uint8_t { passed = 0, regressed = 1, not_compared = 2 };

// Of a part of the run: a wait, a row, or the new rows against the missing ones.
enum class Standing : std::uint8_t {
  passed,
  regressed,
  unsure,      // it rose by more than the limit, or its noise is larger than that
  minor,       // too small a share of the time to be judged alone
  outweighed,  // it rose, but took over others' work, or the run as a whole is clearly faster
};

struct Gate {
  double limit = 0;  // percent
  Outcome outcome = Outcome::passed;
  bool total_regressed = false;
  bool too_noisy = false;
  EnumArray<Wait, std::optional<Standing>> waits;  // of those that are known
  std::vector<Standing> rows;  // one for each of the comparison's; none if that has doubts
  Standing replacement = Standing::minor;

  [[nodiscard]] bool row_is(std::size_t index, Standing standing) const {
    return index < rows.size() && rows[index] == standing;
  }
};

Gate apply_gate(const Comparison& comparison, double limit);

}  // namespace flopstat
