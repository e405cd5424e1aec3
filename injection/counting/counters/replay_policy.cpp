#include "counting/counters/replay_policy.hpp"

#include <algorithm>

#include "counting/counters/costs.hpp"

namespace flopstat {
namespace {

constexpr double seconds_before_giving_up = 1;
constexpr std::uint64_t launches_per_discovery_when_repeating = 3;

// Leaving replay and coming back costs an epoch, so a sweep's warm-up and timed launches stay in it.
constexpr int repeats_worth_staying = 2;
constexpr double longest_repeat_worth_staying = 0.005;
// Reading every tensor pass costs a third of an epoch more than reading none.
constexpr int tensor_free_worth_staying = 3;

double main_operations(const Kind& kind) {
  const Tallies tallies = kind.pooled();
  const auto main = tallies.find(main_pass(tallies));
  return main == tallies.end() ? -1 : main->second.operations.mean();
}

}  // namespace

Action ReplayPolicy::decide(Kind& kind, std::uint64_t launches) {
  first_launch_ = kind.schedule.launches == 1;
  if (first_launch_ || kind.opens_doubtful_range()) {
    repeats_in_a_row_ = 0;
  } else if (!windows_.replaying() || ++repeats_in_a_row_ > repeats_worth_staying ||
             kind.last_seconds > longest_repeat_worth_staying || gpu_.in_short_timed_span()) {
    return Action::trace;
  }
  if (const std::optional<Obstacle> found = obstacle(kind, launches)) {
    if (!first_launch_) return Action::trace;
    kind.obstacle = *found;
    log_line("not replayed (", name(*found), "): ", kind.kernel().symbol);
    return Action::trace;
  }
  if (has_trials()) return Action::trial;
  return windows_.open(epoch_for(kind.kernel())) ? Action::count : Action::trace;
}

bool ReplayPolicy::judge_trial(Kind& kind, bool succeeded) {
  // Hardware passes take a few times the kernel's length, beside the instruction pass.
  const double patience = windows_.longest_to_patch() * cost::worst_slowdown /
                          (cost::worst_slowdown + static_cast<double>(chip_.passes.size()));
  const bool ended = windows_.hold(patience);
  const Epoch epoch = epoch_for(kind.kernel());
  // Nothing is undone until the counters are sure.
  const bool has_counters = succeeded && ended && (windows_.epoch() == epoch || windows_.open(epoch));
  windows_.close();
  const bool undone = has_counters && !windows_.unavailable() && gpu_.undo_trial();
  if (undone && windows_.open(epoch)) return true;
  if (undone) gpu_.launch_again(false);
  gpu_.end_trial(ended);
  if (!ended) windows_.end_epoch_when_idle();
  if (succeeded) defer(kind, ended ? Obstacle::no_counters : Obstacle::too_long);
  return false;
}

void ReplayPolicy::replayed(Kind& kind) {
  // A kind that merged, or that counted the same as another of its shape, differed only in a seed or the
  // like.
  if (!first_launch_ || kind.merged_into != nullptr) return;
  const double counted = main_operations(kind);
  const bool seen_before = std::ranges::any_of(kind.shape->kinds, [&](const auto& entry) {
    return entry.second != &kind && main_operations(*entry.second) == counted;
  });
  if (!seen_before) ++discoveries_;
}

std::optional<Obstacle> ReplayPolicy::obstacle(const Kind& kind, std::uint64_t launches) {
  if (mode_ == ReplayMode::never) return Obstacle::replay_off;
  if (budget_.left(gpu_.now()) < (windows_.replaying() ? 0 : cost::epoch)) return Obstacle::budget;
  if (windows_.unavailable()) return Obstacle::no_counters;
  if (mode_ == ReplayMode::automatic) {
    // A framework's kernels come again, and its first ones only fill memory.
    is_framework_ |= kind.kernel().symbol.starts_with("_ZN2at6native");
    if (kind.needs.is_extra && is_framework_) return Obstacle::repeating;
    if (kind.needs.is_extra &&
        budget_.for_extras().left(gpu_.now()) < (windows_.replaying() ? 0 : cost::epoch))
      return Obstacle::budget;
    // Each pass of a replay would print again.
    if (kind.kernel().code.calls_out) return Obstacle::prints;
    if (windows_.replay_seconds() > seconds_before_giving_up &&
        launches > launches_per_discovery_when_repeating * (discoveries_ + 1)) {
      return Obstacle::repeating;
    }
    if (kind.last_seconds > windows_.longest_to_patch()) return Obstacle::too_long;
    if (gpu_.in_short_timed_span()) windows_.poll();  // so that the time of the next check is taken out
    if (const std::optional<Obstacle> hazard = gpu_.replay_hazard()) return hazard;
  }
  if (!windows_.wait_for_idle()) return Obstacle::gpu_busy;
  if (!has_trials()) return std::nullopt;
  windows_.close();
  return gpu_.begin_trial();
}

Epoch ReplayPolicy::epoch_for(const Kernel& kernel) {
  const Epoch full{all_passes(chip_), true};
  const Epoch lean{just(instruction_pass) | just(memory_pass), true};
  tensor_free_in_a_row_ = kernel.code.uses_tensor ? 0 : tensor_free_in_a_row_ + 1;
  const bool stay = windows_.epoch() == full && tensor_free_in_a_row_ <= tensor_free_worth_staying;
  return kernel.code.uses_tensor || stay ? full : lean;
}

}  // namespace flopstat
