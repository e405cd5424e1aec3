#include "counting/counters/sampler.hpp"

#include <algorithm>

#include "counting/counters/costs.hpp"
#include "model/needs.hpp"

namespace flopstat {
namespace {

// A launch that is counted for its range's sake must not take another range's duration.
bool range_lacks_time(const LaunchGroup& launch_group) {
  return launch_group.needs.for_range && !launch_group.latest_part->last_seconds;
}

Allowance allowance_of(const Needs& needs) {
  if (needs.for_size_class) return Allowance::size_classes;
  return needs.is_extra ? Allowance::extras : Allowance::whole;
}

}  // namespace

bool Sampler::passes_through(LaunchGroup& launch_group) {
  Schedule& schedule = launch_group.schedule;
  ++launches_;
  if (++schedule.launches > 1 && schedule.last_launch != 0) {
    schedule.longest_gap = std::max(schedule.longest_gap, launches_ - schedule.last_launch);
  }
  schedule.last_launch = launches_;
  launch_group.review_draw();
  if (is_in_the_way()) return false;
  return wanted(launch_group) == 0 || deferred(launch_group) || launch_group.kernel().never_counted;
}

std::uint64_t Sampler::passes_ahead(const LaunchGroup& launch_group) const {
  if (launch_group.kernel().never_counted) return UINT64_MAX;
  if (const std::uint64_t drawn = launch_group.needs.drawn_launch; wanted(launch_group) == 0)
    return drawn == 0 ? UINT64_MAX : drawn - std::min(launch_group.schedule.launches + 1, drawn);
  return deferred(launch_group) ? launch_group.schedule.deferred_until - launch_group.schedule.launches - 1
                                : 0;
}

PassSet Sampler::wanted(const LaunchGroup& launch_group) const {
  const Needs& needs = launch_group.needs;
  if (is_spent_[allowance_of(needs)]) return 0;
  if (needs.for_size_class && launch_group.shape->size_class->bytes_were_asked) return 0;
  const PassSet current = batches_.config() ? batches_.config()->passes : 0;
  return needs.required() | (needs.to_confirm & current);
}

Budget Sampler::budget_for(const LaunchGroup& launch_group) const {
  return budget_.within(allowance_of(launch_group.needs));
}

void Sampler::review_extras() {
  const double least = batches_.config() ? cost::batch(memory_pass) : cost::config;
  for (const Allowance allowance : {Allowance::extras, Allowance::size_classes})
    is_spent_[allowance] = budget_.within(allowance).left(gpu_.now()) < least;
}

Action Sampler::decide(LaunchGroup& launch_group, std::optional<SkipReason> skip_reason) {
  if (!launch_group.needs.for_size_class)
    stats_.set_budget_used(budget_for(launch_group).share_used(gpu_.now()));
  review_extras();
  drop_refused(launch_group.needs, *stats_.chip());
  if (batches_.unavailable()) skip_reason = SkipReason::no_counters;
  if (launch_group.kernel().never_counted) skip_reason = launch_group.kernel().never_counted;
  if (skip_reason) {
    stop_counting();
    return defer(launch_group, *skip_reason);
  }
  if (launch_group.schedule.launches > 1 && launch_group.needs.required() != 0 &&
      !launch_group.schedule.listed) {
    launch_group.schedule.listed = true;
    waiting_.push_back(&launch_group);
  }
  const Action replay = replay_.decide(launch_group, launches_);
  if (replay == Action::trial) return replay;
  if (replay == Action::count || joins_batch(launch_group)) return count(launch_group);
  stop_counting();

  // Closing a batch can merge launch groups.
  LaunchGroup& live = launch_group.successor();
  if (batches_.unavailable()) return defer(live, SkipReason::no_counters);
  if (wanted(live) == 0 || deferred(live)) return Action::trace;
  if (budget_.left(gpu_.now()) <= 0) return defer(live, SkipReason::budget);
  // A first launch has no duration to stand for the counted one's.
  if (live.schedule.launches == 1) return Action::trace;
  return is_kept_for_timers(live, gpu_) ? defer(live, SkipReason::timed) : open_batch(live);
}

// Reopening a batch is dear, so it stays open over unwanted launches until they have cost as much.
bool Sampler::joins_batch(LaunchGroup& launch_group) {
  if (!batches_.is_open() || batches_.replaying()) return false;
  const PassSet passes = batches_.config().value_or(CounterConfig{}).passes;
  const std::size_t pass = first_of(passes);
  // A counted launch cannot be probed.
  const bool has_copy = launch_group.kernel().probing.state == KernelProbing::State::has_copy;
  if (has_copy && (launch_group.probing.submitted == 0 ||
                   ((wanted(launch_group) & passes) == 0 && needs_every_launch(launch_group))))
    return false;
  // A patched launch takes its duration from a neighbour.
  if (pass == instruction_pass && (!launch_group.last_seconds || range_lacks_time(launch_group)))
    return false;
  if (is_too_long(launch_group, pass) || is_kept_for_timers(launch_group, gpu_)) return false;
  if (pass != first_of(launch_group.needs.for_flops) && may_be_last_chance(launch_group)) return false;
  const double launch_cost = cost::launch(pass, launch_group.last_seconds.value_or(0));
  if ((wanted(launch_group) & passes) != 0 &&
      budget_for(launch_group).affords(launch_cost, share(launch_group, stats_), gpu_.now())) {
    unwanted_cost_ = 0;
    is_for_size_classes_ |= launch_group.needs.for_size_class;
  } else {
    unwanted_cost_ += launch_cost;
    const double limit = std::min(cost::batch(pass), budget_.left(gpu_.now()));
    if (unwanted_cost_ > limit || (demand(pass) == 0 && !is_for_size_classes_)) return false;
  }
  return batches_.wait_for_idle();
}

bool Sampler::is_too_long(const LaunchGroup& launch_group, std::size_t pass) const {
  return pass == instruction_pass && launch_group.last_seconds > batches_.longest_to_patch();
}

Action Sampler::open_batch(LaunchGroup& launch_group) {
  if (launch_group.needs.for_range && launch_group.opens_doubtful_range()) return Action::trace;
  const std::optional<std::size_t> pass = choose_pass(launch_group);
  if (!pass) return Action::trace;
  const CounterConfig config{just(*pass), false};
  const bool new_config = batches_.config() != config;
  // By its fourth launch, the rest of the launch group's loop has been timed and can share one dear batch.
  constexpr std::uint64_t settled_loop = 4;
  if (!new_config && *pass != instruction_pass && launch_group.schedule.launches < settled_loop &&
      !may_be_last_chance(launch_group))
    return Action::trace;
  const bool dear = new_config || *pass != instruction_pass;
  if (dear && !batches_.may_pause_at(launch_group.schedule.launches)) return Action::trace;
  const auto affordable = [&](const LaunchGroup& candidate) {
    const double own_cost = cost::launch(*pass, candidate.last_seconds.value_or(0)) + cost::batch(*pass);
    const double own_share = share(candidate, stats_);
    const Budget budget = budget_for(candidate);
    return budget.affords(own_cost, own_share, gpu_.now()) &&
           (!new_config ||
            budget.affords(own_cost + cost::config, std::max(own_share, demand(*pass)), gpu_.now()));
  };
  if (is_too_long(launch_group, *pass)) return defer(launch_group, SkipReason::too_long);
  if (launch_group.last_seconds && !affordable(launch_group)) return defer(launch_group, SkipReason::budget);
  if (!batches_.wait_for_idle()) return defer(launch_group, SkipReason::gpu_busy);

  // The latest durations say which bucket this launch belongs to, and can change what is needed.
  gpu_.collect_times();
  LaunchGroup& live = launch_group.successor();
  if ((wanted(live) & config.passes) == 0) return Action::trace;
  if (!live.last_seconds || range_lacks_time(live)) return defer(live, live.skip_reason);
  if (is_too_long(live, *pass)) return defer(live, SkipReason::too_long);
  if (!affordable(live)) return defer(live, SkipReason::budget);
  if (!batches_.open(config)) return defer(live, SkipReason::no_counters);
  visited_ |= config.passes;
  if (new_config) config_began_ = program_time();
  unwanted_cost_ = 0;
  is_for_size_classes_ = live.needs.for_size_class;
  return count(live);
}

std::optional<std::size_t> Sampler::choose_pass(LaunchGroup& launch_group) {
  const bool for_flops = launch_group.needs.for_flops != 0;
  const std::size_t next = first_of(for_flops ? launch_group.needs.for_flops : launch_group.needs.for_bytes);
  const std::optional<CounterConfig> config = batches_.config();
  if (!config || may_be_last_chance(launch_group)) return next;
  if ((wanted(launch_group) & config->passes) != 0) return first_of(config->passes);

  ++launch_group.schedule.passed_over;
  return has_waited_enough(launch_group, next, first_of(config->passes)) ? std::optional(next) : std::nullopt;
}

// Changing config is dear, so it waits for the present one to finish its work, yet not so long that a short
// program ends first. The limits are launches of the launch group that have gone by without the pass it
// lacks.
bool Sampler::has_waited_enough(const LaunchGroup& launch_group, std::size_t next_pass,
                                std::size_t present_pass) {
  constexpr int longest_wait = 64;
  constexpr int long_wait = 24;
  constexpr int short_wait = 2;
  constexpr std::uint64_t tight_loop = 8;
  const int waited = launch_group.schedule.passed_over;
  if (waited > longest_wait) return true;
  if (demand(present_pass) > 0) return false;
  if (waited > long_wait) return true;
  if (!has_configs_to_spare()) return false;
  if ((visited_ & just(next_pass)) == 0) return true;
  if (waited <= short_wait) return false;
  // A tight loop may soon end. A long one has more to show this config, which gets as much time as it cost.
  if (launch_group.schedule.longest_gap <= tight_loop) return launch_group.needs.for_flops != 0;
  return program_time() - config_began_ > cost::config;
}

bool Sampler::has_configs_to_spare() {
  constexpr int few_configs = 8;
  return budget_.left(gpu_.now()) >= few_configs * cost::config;
}

// Frameworks warm up at most three times, and a graph's nodes cannot be counted one by one.
bool Sampler::may_be_last_chance(const LaunchGroup& launch_group) {
  constexpr std::uint64_t longest_warm_up = 3;
  constexpr double share_worth_an_config = 0.005;
  // Launch groups that recur sooner get their hardware passes together.
  constexpr std::uint64_t once_a_step = 100;
  const PassSet passes =
      launch_group.schedule.longest_gap >= once_a_step ? ~PassSet{0} : just(instruction_pass);
  return (launch_group.needs.for_flops & passes) != 0 && launch_group.schedule.launches <= longest_warm_up &&
         share(launch_group, stats_) >= share_worth_an_config && gpu_.on_own_stream() &&
         has_configs_to_spare();
}

Action Sampler::count(LaunchGroup& launch_group) {
  const PassSet passes = batches_.config().value_or(CounterConfig{}).passes;
  if ((launch_group.needs.required() & passes) != 0) {
    launch_group.schedule.passed_over = 0;
    if (launch_group.needs.recount) ++launch_group.buckets[launch_group.current].recounts;
  }
  // The sample arrives only when the batch closes.
  launch_group.needs.for_flops &= ~passes;
  launch_group.needs.for_bytes &= ~passes;
  launch_group.needs.to_confirm &= ~passes;
  if (SizeClass* const like = launch_group.shape->size_class)
    like->bytes_were_asked |= (passes & just(memory_pass)) != 0;
  if (launch_group.latest_part != nullptr) launch_group.latest_part->in_doubt &= ~passes;
  batches_.begin_launch();
  return Action::count;
}

void Sampler::after_launch(LaunchGroup& launch_group, Action action, bool succeeded) {
  if (!succeeded) --launch_group.successor().schedule.launches;
  if (action == Action::count) end_count(launch_group, succeeded, false);
  if (action == Action::trial && replay_.judge_trial(launch_group.successor(), succeeded))
    repeat_and_count(launch_group);
}

void Sampler::repeat_and_count(LaunchGroup& launch_group) {
  count(launch_group.successor());
  const bool launched = gpu_.launch_again(true);
  end_count(launch_group, launched, true);
  if (!launched) {
    batches_.end_config();
    gpu_.launch_again(false);
  }
  gpu_.end_trial(true);
}

void Sampler::end_count(LaunchGroup& launch_group, bool succeeded, bool is_repeat) {
  LaunchGroup& live = launch_group.successor();
  batches_.end_launch(launch_group, succeeded, is_repeat);
  if (!succeeded) stats_.reconsider(live);
  if (succeeded && batches_.replaying()) replay_.replayed(live);
  if (batches_.unavailable()) live.successor().skip_reason = SkipReason::no_counters;
}

void Sampler::release_idle_counters() {
  review_extras();
  LaunchPolicy::release_idle_counters();
  if (!batches_.config() || !batches_.backoff().is_over(gpu_.now()) || !batches_.poll()) return;
  batches_.end_config();
  batches_.backoff().make_room(gpu_.now());
}

// The share of the GPU's time in launch groups that lack this pass and are likely to be launched again.
double Sampler::demand(std::size_t pass) {
  std::erase_if(waiting_, [&](LaunchGroup* launch_group) {
    Schedule& schedule = launch_group->schedule;
    const bool gone = launches_ - schedule.last_launch > 2 * schedule.longest_gap;
    schedule.listed = !gone && launch_group->needs.required() != 0 && !launch_group->kernel().never_counted;
    return !schedule.listed;
  });
  double sum = 0;
  for (const LaunchGroup* launch_group : waiting_) {
    if ((launch_group->needs.required() & wanted(*launch_group) & just(pass)) != 0 &&
        !deferred(*launch_group))
      sum += share(*launch_group, stats_);
  }
  return sum;
}

}  // namespace flopstat
