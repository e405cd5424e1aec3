// Compiled variants of one kernel, as an autotuner makes them. docs/internals/reports.md describes them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/figures.hpp"

namespace flopstat {

// For each of the profile's kernels: what tells it from the others of its symbol, or nothing if it is alone.
std::vector<std::string> variant_labels(const Profile& profile);

// The variants of one kernel that did the same FLOPs in a launch.
struct Sweep {
  struct Entry {
    std::string variant;
    std::uint64_t launches = 0;
    double seconds = 0;  // of all those
    double flop = 0;

    [[nodiscard]] double seconds_each() const { return seconds / static_cast<double>(launches); }
  };

  std::string name;
  Precision precision;
  std::vector<Entry> ranking;  // the fastest first
};

// `figures` has one for each work record. A variant's time to win becomes its distance from the least time
// that any of its sweep's roofs allows.
std::vector<Sweep> rank_variants(const Profile& profile, std::span<const std::string> labels,
                                 std::span<Figures> figures);

}  // namespace flopstat
