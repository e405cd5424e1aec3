#pragma once

#include <algorithm>
#include <map>
#include <string>

namespace flopstat {

// Each is empty if it is not known.
struct InCode {
  std::string module;
  std::string line;
  bool says_all = false;  // the line is the cause itself, and not only where a kernel was launched
};

// Where some time is lost, and the particulars there.
struct Site {
  std::string range;
  std::string symbol;
  std::string call;  // the library's routine
  std::string evidence;
  std::string advice;
  InCode code;
};

// The time that one cause takes, summed over GPUs.
class Stake {
 public:
  // `in_steps` is the part of `seconds` that was in any step, measured or not.
  void add(double seconds, double in_steps, const Site& site) {
    if (!(seconds > 0)) return;
    seconds_ += seconds;
    in_steps_ += std::min(in_steps, seconds);
    Sum& sum = by_place_[site.code.module.empty() ? std::pair(site.range, site.symbol)
                                                  : std::pair(site.code.module, "")];
    sum.seconds += seconds;
    if (seconds > sum.largest) sum = {sum.seconds, seconds, site};
  }

  [[nodiscard]] double seconds() const { return seconds_; }
  [[nodiscard]] double in_steps() const { return in_steps_; }
  // Only if there are any seconds.
  [[nodiscard]] const Site& worst() const {
    return std::ranges::max_element(by_place_, {}, [](const auto& each) { return each.second.seconds; })
        ->second.site;
  }

 private:
  struct Sum {
    double seconds = 0;
    double largest = 0;
    Site site;
  };
  double seconds_ = 0;
  double in_steps_ = 0;
  std::map<std::pair<std::string, std::string>, Sum> by_place_;
};

}  // namespace flopstat
