// From the few launches that were counted to all of them. docs/internals/sampling.md gives the method.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "common/profile.hpp"

namespace flopstat {

// From weakest to strongest. `given` is by the user.
enum class Basis : std::uint8_t { uncounted, given, sampled, exact };
std::string_view name(Basis basis);

struct Estimate {
  Basis basis = Basis::uncounted;
  Counts counts;     // for all the record's launches
  double error = 0;  // in the unit of `amount`
  // The further error of a share in a graph's or a library call's total. It cancels over the whole.
  double sharing_error = 0;
  bool same_each_launch = false;
  bool extrapolated = false;  // from the kernel's other sizes, by time alone
};

// What library calls asked of all a record's launches.
struct UsefulWork {
  Precision precision = Precision::fp32;
  double flop = 0;
  double read_bytes = 0;  // the least that they must move
  double written_bytes = 0;
};

struct WorkEstimate {
  std::optional<double> seconds;
  EnumArray<Group, Estimate> groups;
  SkipReason skip_reason = SkipReason::too_rare;  // if a group is uncounted
  std::optional<UsefulWork> useful;
  bool from_call = false;  // the FLOPs in `groups` are those, since the counters did not give them
  bool from_probes = false;
  // What its records' times were divided by, if they are of probed launches. Without it they are upper
  // bounds.
  std::optional<double> probe_slowdown;
};

// One for each of the profile's work records.
std::vector<WorkEstimate> estimate_work(const Profile& profile, bool on_shared_gpu = false);

}  // namespace flopstat
