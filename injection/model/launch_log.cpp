#include "model/launch_log.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "common/kernel_roles.hpp"

namespace flopstat {
namespace {

StepSign sign_of(std::string_view symbol) {
  if (is_optimizer(symbol)) return StepSign::optimizer;
  return is_token_choice(symbol) ? StepSign::token : StepSign::pattern;
}

// Those before `ordered` are in order, and few of them are later than any of the rest.
template <class Event>
void sort_the_rest(std::vector<Event>& events, std::size_t& ordered) {
  const auto middle = events.begin() + static_cast<std::ptrdiff_t>(std::exchange(ordered, events.size()));
  if (middle == events.end()) return;
  if (!std::ranges::is_sorted(middle, events.end(), {}, &Event::start))
    std::ranges::stable_sort(middle, events.end(), {}, &Event::start);
  const auto first = std::ranges::upper_bound(events.begin(), middle, middle->start, {}, &Event::start);
  std::ranges::inplace_merge(first, middle, events.end(), {}, &Event::start);
}

}  // namespace

void LaunchLog::add(LaunchGroup& launch_group, RangeId range, double start, double seconds, bool has_start) {
  constexpr std::uint32_t source_bits = 0x7fffffff;
  launches_.push_back(
      {start, static_cast<float>(seconds), source_for(launch_group, range) & source_bits, has_start});
}

std::uint32_t LaunchLog::source_for(LaunchGroup& launch_group, RangeId range) {
  // An address has 48 bits, and there are a few thousand ranges at most.
  const std::uint64_t key = std::bit_cast<std::uintptr_t>(&launch_group) ^ (std::uint64_t{range} << 48U);
  const auto [source, is_new] = source_ids_.try_emplace(key, sources_.size());
  if (!is_new) return source->second;
  const std::string_view symbol = launch_group.kernel().symbol;
  const auto [kernel, is_new_kernel] = kernel_ids_.try_emplace(symbol, kernels_.size());
  if (is_new_kernel) kernels_.push_back({symbol, sign_of(symbol), is_elementwise(symbol)});
  sources_.push_back({&launch_group, range, kernel->second});
  return source->second;
}

void LaunchLog::add_pause(double start, double seconds) {
  const Pause latest = pauses_.empty() ? Pause{} : pauses_.back();
  const double from = std::max(start, latest.start + latest.seconds);
  if (start + seconds > from && pauses_.size() < capacity)
    pauses_.push_back({from, start + seconds - from, latest.before + latest.seconds});
}

void LaunchLog::add_copy(Route route, double start, double seconds) {
  if (copies_.size() < capacity) copies_.push_back({start, static_cast<float>(seconds), route});
}

void LaunchLog::put_in_order() {
  sort_the_rest(launches_, ordered_);
  sort_the_rest(copies_, ordered_copies_);
}

void LaunchLog::forget_before(std::size_t launch) {
  const double time = launch < launches_.size() ? launches_[launch].start : HUGE_VAL;
  launches_.erase(launches_.begin(), launches_.begin() + static_cast<std::ptrdiff_t>(launch));
  ordered_ -= launch;
  ordered_copies_ -= std::erase_if(copies_, [&](const Copy& copy) { return copy.start < time; });
  // The latest of those stays, for its sum.
  const auto later = std::ranges::upper_bound(pauses_, time, {}, &Pause::start);
  if (later != pauses_.begin()) pauses_.erase(pauses_.begin(), later - 1);
}

bool LaunchLog::is_full() const {
  constexpr std::size_t room_for_a_batch = capacity / 8;
  return std::max({launches_.size(), copies_.size(), pauses_.size()}) + room_for_a_batch > capacity;
}

double LaunchLog::paused_until(double time) const {
  const auto later = std::ranges::upper_bound(pauses_, time, {}, &Pause::start);
  if (later == pauses_.begin()) return pauses_.empty() ? 0 : later->before;
  const Pause& pause = *(later - 1);
  return pause.before + std::min(pause.seconds, time - pause.start);
}

}  // namespace flopstat
