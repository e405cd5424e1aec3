#include "model/replay_history.hpp"

#include <algorithm>
#include <utility>

#include "common/likeness.hpp"

namespace flopstat {
namespace {

constexpr std::uint64_t pattern_odds = 24;
constexpr std::uint32_t most_repeats = 64;
// Over a longer rest, the events' clock could drift from that of the records.
constexpr double longest_rest = 1;

double idle_share(const ReplayPattern& pattern) { return 1 - (pattern.busy_seconds() / pattern.seconds()); }

}  // namespace

ReplayTracing ReplayHistory::choose(const Launch& launch, Random& random) {
  using enum ReplayTracing;
  if (launch.nodes < fewest_nodes || traced_nodes_ < launches_of_a_short_run) {
    trace(launch.nodes);
    return plain;
  }
  const bool follows = latest_ != plain && launch.range == latest_range_ &&
                       launch.now - latest_time_ < longest_rest && since_pattern_ < most_repeats;
  latest_range_ = launch.range;
  latest_time_ = launch.now;
  if (!follows || !launch.is_alone || alike_ < alike_needed_ || random.one_in(pattern_odds)) {
    since_pattern_ = 0;
    return latest_ = ReplayTracing::pattern;
  }
  ++since_pattern_;
  return latest_ = latest_ == ReplayTracing::pattern ? discarded : untraced;
}

void ReplayHistory::learn(std::shared_ptr<const ReplayPattern> pattern) {
  const bool is_alike = pattern_ && pattern->is_worth_repeating() && pattern->has_nodes_of(*pattern_) &&
                        similar_duration(pattern->busy_seconds(), pattern_->busy_seconds());
  // A traced launch is slow on the host, and the GPU may have had to wait for it.
  const bool was_held_up = is_alike && alike_ > 0 && idle_share(*pattern) > idle_share(*pattern_) + 0.02;
  alike_ = is_alike ? alike_ + 1 : 0;
  if (!was_held_up) pattern_ = std::move(pattern);
}

// One misfit may be chance, such as another process's turn.
void ReplayHistory::note_repeat(bool fits) {
  constexpr std::uint32_t most_alike_needed = 4096;
  fits_ += fits ? 1 : 0;
  if (!std::exchange(has_misfit_, !fits) || fits || alike_ < alike_needed_) return;
  const bool was_soon = std::exchange(fits_, 0) < most_repeats;
  alike_needed_ = was_soon ? std::min(8 * alike_needed_, most_alike_needed) : fewest_alike;
  alike_ = 0;
}

}  // namespace flopstat
