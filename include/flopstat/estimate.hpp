// From the few launches that were counted to all of them. docs/sampling.md gives the method.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "flopstat/profile.hpp"

namespace flopstat {

// From weakest to strongest. `given` is by the user.
enum class Basis : std::uint8_t { uncounted, given, sampled, exact };
std::string_view name(Basis basis);

struct Estimate {
  Basis basis = Basis::uncounted;
  Counts counts;     // for all the record's launches
  double error = 0;  // in the unit of `amount`
  // The further error of a node's share in its graph's total. It cancels over the whole graph.
  double sharing_error = 0;
  bool same_each_launch = false;
  bool extrapolated = false;  // from the kernel's other sizes, by time alone
};

struct WorkEstimate {
  std::optional<double> seconds;
  EnumArray<Group, Estimate> groups;
  Obstacle obstacle = Obstacle::too_rare;  // if a group is uncounted
};

// One for each of the profile's work records.
std::vector<WorkEstimate> estimate_work(const Profile& profile, bool on_shared_gpu = false);

}  // namespace flopstat
