#pragma once

#include <memory>
#include <vector>

#include "model/launch_group.hpp"

namespace flopstat {

// What a graph's traced replays have shown, for those that go untraced. Such a replay is taken to run its
// nodes one after the other, from when it is launched.
class ReplayPattern {
 public:
  using Order = std::shared_ptr<const std::vector<LaunchGroup*>>;

  // For a replay that did run so.
  void confirm(std::vector<LaunchGroup*> nodes, RangeId range) {
    order_ = std::make_shared<const std::vector<LaunchGroup*>>(std::move(nodes));
    range_ = range;
    ++replays_;
  }
  void forget() { *this = {}; }

  // Null if a replay in that range needs tracing, or costs little more with it.
  [[nodiscard]] Order order_in(RangeId range) const {
    constexpr std::uint64_t enough_replays = 16;
    constexpr std::size_t worth_a_switch = 32;
    const bool is_known = replays_ >= enough_replays && range == range_ && order_->size() >= worth_a_switch &&
                          replays_ * order_->size() >= launches_of_a_short_run;
    return is_known ? order_ : nullptr;
  }

 private:
  Order order_;
  RangeId range_ = no_range;
  std::uint64_t replays_ = 0;  // in a row
};

}  // namespace flopstat
