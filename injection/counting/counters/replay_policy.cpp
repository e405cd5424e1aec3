#include "counting/counters/replay_policy.hpp"

#include <algorithm>

#include "counting/counters/costs.hpp"
#include "model/needs.hpp"

namespace flopstat {
namespace {

constexpr double seconds_before_giving_up = 1;
constexpr std::uint64_t launches_per_discovery_when_repeating = 3;

// Leaving replay and coming back costs a config, so a sweep's warm-up and timed launches stay in it.
constexpr int repeats_worth_staying = 2;
constexpr double longest_repeat_worth_staying = 0.005;
// Reading every tensor pass costs a third of a config more than reading none.
constexpr int tensor_free_worth_staying = 3;

double main_operations(const LaunchGroup& launch_group) {
  const SumsByPass sums_by_pass = launch_group.pooled();
  const auto main = sums_by_pass.find(main_pass(sums_by_pass));
  return main == sums_by_pass.end() ? -1 : main->second.operations.mean();
}

}  // namespace

Action ReplayPolicy::decide(LaunchGroup& launch_group, std::uint64_t launches) {
  first_launch_ = launch_group.schedule.launches == 1;
  if (first_launch_ || launch_group.opens_doubtful_range()) {
    repeats_in_a_row_ = 0;
  } else if (!batches_.replaying() || ++repeats_in_a_row_ > repeats_worth_staying ||
             launch_group.last_seconds > longest_repeat_worth_staying || gpu_.in_short_timed_span()) {
    return Action::trace;
  }
  if (const std::optional<SkipReason> found = skip_reason(launch_group, launches)) {
    if (!first_launch_) return Action::trace;
    launch_group.skip_reason = *found;
    log_line("not replayed (", name(*found), "): ", launch_group.kernel().symbol);
    return Action::trace;
  }
  if (has_trials()) return Action::trial;
  return batches_.open(config_for(launch_group)) ? Action::count : Action::trace;
}

bool ReplayPolicy::judge_trial(LaunchGroup& launch_group, bool succeeded) {
  // Hardware passes take a few times the kernel's length, beside the instruction pass.
  const double patience = batches_.longest_to_patch() * cost::worst_slowdown /
                          (cost::worst_slowdown + static_cast<double>(chip_.passes.size()));
  const bool ended = batches_.hold(patience);
  const CounterConfig config = config_for(launch_group);
  // Nothing is undone until the counters are sure.
  const bool has_counters = succeeded && ended && (batches_.config() == config || batches_.open(config));
  batches_.close();
  const bool undone = has_counters && !batches_.unavailable() && gpu_.undo_trial();
  if (undone && batches_.open(config)) return true;
  if (undone) gpu_.launch_again(false);
  gpu_.end_trial(ended);
  if (!ended) batches_.end_config_when_idle();
  if (succeeded) defer(launch_group, ended ? SkipReason::no_counters : SkipReason::too_long);
  return false;
}

void ReplayPolicy::replayed(LaunchGroup& launch_group) {
  // A launch group that merged, or that counted the same as another of its shape, differed only in a seed or
  // the like.
  if (!first_launch_ || launch_group.merged_into != nullptr) return;
  const double counted = main_operations(launch_group);
  const bool seen_before = std::ranges::any_of(launch_group.shape->launch_groups, [&](const auto& entry) {
    return entry.second != &launch_group && main_operations(*entry.second) == counted;
  });
  if (!seen_before) ++discoveries_;
}

std::optional<SkipReason> ReplayPolicy::skip_reason(const LaunchGroup& launch_group, std::uint64_t launches) {
  if (mode_ == ReplayMode::never) return SkipReason::replay_off;
  if (budget_.left(gpu_.now()) < (batches_.replaying() ? 0 : cost::config)) return SkipReason::budget;
  if (batches_.unavailable() || (chip_.refused & just(memory_pass)) != 0) return SkipReason::no_counters;
  if (mode_ == ReplayMode::automatic) {
    if (const std::optional<SkipReason> reason = not_worth_it(launch_group)) return reason;
    // Each pass of a replay would print again.
    if (launch_group.kernel().code.calls_out) return SkipReason::prints;
    if (batches_.replay_seconds() > seconds_before_giving_up &&
        launches > launches_per_discovery_when_repeating * (discoveries_ + 1)) {
      return SkipReason::repeating;
    }
    if (launch_group.last_seconds > batches_.longest_to_patch()) return SkipReason::too_long;
    if (gpu_.in_short_timed_span()) batches_.poll();  // so that the time of the next check is taken out
    if (const std::optional<SkipReason> hazard = gpu_.replay_hazard()) return hazard;
  }
  if (!batches_.wait_for_idle()) return SkipReason::gpu_busy;
  if (!has_trials()) return std::nullopt;
  batches_.close();
  return gpu_.begin_trial();
}

// For work whose FLOPs are known without a replay.
std::optional<SkipReason> ReplayPolicy::not_worth_it(const LaunchGroup& launch_group) {
  // A framework's kernels come again, and its first ones only fill memory.
  is_framework_ |= launch_group.kernel().symbol.starts_with("_ZN2at6native");
  if (!launch_group.needs.is_extra) return std::nullopt;
  if (is_framework_) return SkipReason::repeating;
  if (budget_.within(Allowance::extras).left(gpu_.now()) < (batches_.replaying() ? 0 : cost::config))
    return SkipReason::budget;
  return std::nullopt;
}

// Changing config is dear, so the tensor passes of earlier kernels stay in it.
CounterConfig ReplayPolicy::config_for(const LaunchGroup& launch_group) {
  const bool uses_tensor = launch_group.kernel().code.uses_tensor;
  if (uses_tensor) {
    const TensorSearch search = tensor_search(launch_group, chip_);
    tensor_passes_ |= search.by_call != 0 ? search.by_call : search.by_code;
  }
  const PassSet first_two = just(instruction_pass) | just(memory_pass);
  const CounterConfig full{(first_two | tensor_passes_) & ~chip_.refused, true};
  const CounterConfig lean{first_two & ~chip_.refused, true};
  tensor_free_in_a_row_ = uses_tensor ? 0 : tensor_free_in_a_row_ + 1;
  const bool stay = batches_.config() == full && tensor_free_in_a_row_ <= tensor_free_worth_staying;
  return uses_tensor || stay ? full : lean;
}

}  // namespace flopstat
