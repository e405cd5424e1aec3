// What `flopstat doctor` finds.
#pragma once

#include <string>
#include <vector>

#include "analysis/report.hpp"
#include "validation/check.hpp"

namespace flopstat {

struct Finding {
  std::string subject;
  bool ok;
  std::string text;  // what was found, or what is wrong and how to fix it
};

// CUPTI and the counters, from the report of a reference kernel and its comparison with the truth.
std::vector<Finding> diagnose(const Report& report, const Check& check);

}  // namespace flopstat
