#pragma once

#include <algorithm>

namespace flopstat {

// One context at a time can hold a GPU's counters, and the driver refuses the others. Nobody waits for them:
// this says when to ask again, and when to give them up. Times are in seconds.
class Backoff {
 public:
  [[nodiscard]] bool may_ask(double now) const { return now >= next_ask_; }
  [[nodiscard]] bool have_been_refused() const { return refused_; }

  // A refusal costs about 40 ms, so a holder that never leaves, such as DCGM, is asked ever more seldom.
  void refused(double now) {
    constexpr double growth = 1.2;
    constexpr double longest_gap = 15;
    refused_ = true;
    next_ask_ = now + gap_;
    gap_ = std::min(gap_ * growth, longest_gap);
  }
  void granted(double now) {
    gap_ = shortest_gap;
    held_since_ = now;
  }

  // Taking the counters again is dear, so unused ones are kept for a while, unless others want them.
  [[nodiscard]] double longest_unused() const { return refused_ ? 0.1 : 2; }
  // A holder cannot tell whether others ask, so it makes room now and then.
  [[nodiscard]] bool is_over(double now) const { return now - held_since_ > longest_turn; }
  void make_room(double now) { next_ask_ = now + (longest_turn / 5); }

 private:
  static constexpr double shortest_gap = 0.25;
  static constexpr double longest_turn = 15;

  double next_ask_ = 0;
  double gap_ = shortest_gap;
  double held_since_ = 0;
  bool refused_ = false;
};

}  // namespace flopstat
