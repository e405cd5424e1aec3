// How much of a job its filters let the profile see.
#pragma once

#include <set>
#include <string>

#include "common/profile.hpp"

namespace flopstat {

struct Coverage {
  std::set<std::string> filters;  // "--launch-skip 200", of any process
  std::uint64_t left_out = 0;     // launches
  bool filters_recorded = true;   // the first profiles say only how much was left out
  bool windowed = false;          // the run is the time in which launches were selected
  bool partial = false;           // other kernels may have run in that time too

  void add(const Profile& profile);
  // The profile may be of a window, whose length it does not give.
  [[nodiscard]] bool lacks_its_window() const { return !filters_recorded && left_out > 0; }
};

}  // namespace flopstat
