#include "counting/counters/sampler.hpp"

#include <algorithm>

#include "counting/counters/costs.hpp"

namespace flopstat {
namespace {

// A launch that is counted for its range's sake must not take another range's duration.
bool range_lacks_time(const Kind& kind) { return kind.needs.for_range && !kind.latest_part->last_seconds; }

}  // namespace

bool Sampler::passes_through(Kind& kind) {
  Schedule& schedule = kind.schedule;
  ++launches_;
  if (++schedule.launches > 1) {
    schedule.longest_gap = std::max(schedule.longest_gap, launches_ - schedule.last_launch);
  }
  schedule.last_launch = launches_;
  if (is_in_the_way()) return false;
  return wanted(kind) == 0 || deferred(kind) || kind.kernel().never_counted;
}

PassSet Sampler::wanted(const Kind& kind) const {
  if (kind.needs.is_extra && extras_are_spent_) return 0;
  const PassSet current = windows_.epoch() ? windows_.epoch()->passes : 0;
  return kind.needs.required() | (kind.needs.to_confirm & current);
}

Budget Sampler::budget_for(const Kind& kind) const {
  return kind.needs.is_extra ? budget_.for_extras() : budget_;
}

void Sampler::review_extras() {
  extras_are_spent_ =
      budget_.for_extras().left(gpu_.now()) < (windows_.epoch() ? cost::window(memory_pass) : cost::epoch);
}

Action Sampler::decide(Kind& kind, std::optional<Obstacle> obstacle) {
  ledger_.set_budget_used(budget_for(kind).share_used(gpu_.now()));
  review_extras();
  if (windows_.unavailable()) obstacle = Obstacle::no_counters;
  if (kind.kernel().never_counted) obstacle = kind.kernel().never_counted;
  if (obstacle) {
    stop_counting();
    return defer(kind, *obstacle);
  }
  if (kind.schedule.launches > 1 && kind.needs.required() != 0 && !kind.schedule.listed) {
    kind.schedule.listed = true;
    waiting_.push_back(&kind);
  }
  const Action replay = replay_.decide(kind, launches_);
  if (replay == Action::trial) return replay;
  if (replay == Action::count || joins_window(kind)) return count(kind);
  stop_counting();

  // Closing a window can merge kinds.
  Kind& live = kind.successor();
  if (windows_.unavailable()) return defer(live, Obstacle::no_counters);
  if (wanted(live) == 0 || deferred(live)) return Action::trace;
  if (budget_.left(gpu_.now()) <= 0) return defer(live, Obstacle::budget);
  // A first launch has no duration to stand for the counted one's.
  if (live.schedule.launches == 1) return Action::trace;
  return is_kept_for_timers(live, gpu_) ? defer(live, Obstacle::timed) : open_window(live);
}

// Reopening a window is dear, so it stays open over unwanted launches until they have cost as much.
bool Sampler::joins_window(Kind& kind) {
  if (!windows_.is_open() || windows_.replaying()) return false;
  const PassSet passes = windows_.epoch().value_or(Epoch{}).passes;
  const std::size_t pass = first_of(passes);
  // A patched launch takes its duration from a neighbour.
  if (pass == instruction_pass && (!kind.last_seconds || range_lacks_time(kind))) return false;
  if (is_too_long(kind, pass) || is_kept_for_timers(kind, gpu_)) return false;
  if (pass != first_of(kind.needs.for_flops) && may_be_last_chance(kind)) return false;
  const double launch_cost = cost::launch(pass, kind.last_seconds.value_or(0));
  if ((wanted(kind) & passes) != 0 &&
      budget_for(kind).affords(launch_cost, share(kind, ledger_), gpu_.now())) {
    unwanted_cost_ = 0;
  } else {
    unwanted_cost_ += launch_cost;
    const double limit = std::min(cost::window(pass), budget_.left(gpu_.now()));
    if (unwanted_cost_ > limit || demand(pass) == 0) return false;
  }
  return windows_.wait_for_idle();
}

bool Sampler::is_too_long(const Kind& kind, std::size_t pass) const {
  return pass == instruction_pass && kind.last_seconds > windows_.longest_to_patch();
}

Action Sampler::open_window(Kind& kind) {
  if (kind.needs.for_range && kind.opens_doubtful_range()) return Action::trace;
  const std::optional<std::size_t> pass = choose_pass(kind);
  if (!pass) return Action::trace;
  const Epoch epoch{just(*pass), false};
  const bool new_epoch = windows_.epoch() != epoch;
  // By its fourth launch, the rest of the kind's loop has been timed and can share one dear window.
  constexpr std::uint64_t settled_loop = 4;
  if (!new_epoch && *pass != instruction_pass && kind.schedule.launches < settled_loop &&
      !may_be_last_chance(kind))
    return Action::trace;
  const bool dear = new_epoch || *pass != instruction_pass;
  if (dear && !windows_.may_pause_at(kind.schedule.launches)) return Action::trace;
  const auto affordable = [&](const Kind& candidate) {
    const double own_cost = cost::launch(*pass, candidate.last_seconds.value_or(0)) + cost::window(*pass);
    const double own_share = share(candidate, ledger_);
    const Budget budget = budget_for(candidate);
    return budget.affords(own_cost, own_share, gpu_.now()) &&
           (!new_epoch ||
            budget.affords(own_cost + cost::epoch, std::max(own_share, demand(*pass)), gpu_.now()));
  };
  if (is_too_long(kind, *pass)) return defer(kind, Obstacle::too_long);
  if (kind.last_seconds && !affordable(kind)) return defer(kind, Obstacle::budget);
  if (!windows_.wait_for_idle()) return defer(kind, Obstacle::gpu_busy);

  // The latest durations say which band this launch belongs to, and can change what is needed.
  gpu_.collect_times();
  Kind& live = kind.successor();
  if ((wanted(live) & epoch.passes) == 0) return Action::trace;
  if (!live.last_seconds || range_lacks_time(live)) return defer(live, live.obstacle);
  if (is_too_long(live, *pass)) return defer(live, Obstacle::too_long);
  if (!affordable(live)) return defer(live, Obstacle::budget);
  if (!windows_.open(epoch)) return defer(live, Obstacle::no_counters);
  visited_ |= epoch.passes;
  if (new_epoch) epoch_began_ = program_time();
  unwanted_cost_ = 0;
  return count(live);
}

std::optional<std::size_t> Sampler::choose_pass(Kind& kind) {
  const bool for_flops = kind.needs.for_flops != 0;
  const std::size_t next = first_of(for_flops ? kind.needs.for_flops : kind.needs.for_bytes);
  const std::optional<Epoch> epoch = windows_.epoch();
  if (!epoch || may_be_last_chance(kind)) return next;
  if ((wanted(kind) & epoch->passes) != 0) return first_of(epoch->passes);

  ++kind.schedule.passed_over;
  return has_waited_enough(kind, next, first_of(epoch->passes)) ? std::optional(next) : std::nullopt;
}

// Changing epoch is dear, so it waits for the present one to finish its work, yet not so long that a short
// program ends first. The limits are launches of the kind that have gone by without the pass it lacks.
bool Sampler::has_waited_enough(const Kind& kind, std::size_t next_pass, std::size_t present_pass) {
  constexpr int longest_wait = 64;
  constexpr int long_wait = 24;
  constexpr int short_wait = 2;
  constexpr std::uint64_t tight_loop = 8;
  const int waited = kind.schedule.passed_over;
  if (waited > longest_wait) return true;
  if (demand(present_pass) > 0) return false;
  if (waited > long_wait) return true;
  if (!has_epochs_to_spare()) return false;
  if ((visited_ & just(next_pass)) == 0) return true;
  if (waited <= short_wait) return false;
  // A tight loop may soon end. A long one has more to show this epoch, which gets as much time as it cost.
  if (kind.schedule.longest_gap <= tight_loop) return kind.needs.for_flops != 0;
  return program_time() - epoch_began_ > cost::epoch;
}

bool Sampler::has_epochs_to_spare() {
  constexpr int few_epochs = 8;
  return budget_.left(gpu_.now()) >= few_epochs * cost::epoch;
}

// Frameworks warm up at most three times, and a graph's nodes cannot be counted one by one.
bool Sampler::may_be_last_chance(const Kind& kind) {
  constexpr std::uint64_t longest_warm_up = 3;
  constexpr double share_worth_an_epoch = 0.005;
  // Kinds that recur sooner get their hardware passes together.
  constexpr std::uint64_t once_a_step = 100;
  const PassSet passes = kind.schedule.longest_gap >= once_a_step ? ~PassSet{0} : just(instruction_pass);
  return (kind.needs.for_flops & passes) != 0 && kind.schedule.launches <= longest_warm_up &&
         share(kind, ledger_) >= share_worth_an_epoch && gpu_.on_own_stream() && has_epochs_to_spare();
}

Action Sampler::count(Kind& kind) {
  const PassSet passes = windows_.epoch().value_or(Epoch{}).passes;
  if ((kind.needs.required() & passes) != 0) {
    kind.schedule.passed_over = 0;
    if (kind.needs.recount) ++kind.bands[kind.current].recounts;
  }
  // The sample arrives only when the window closes.
  kind.needs.for_flops &= ~passes;
  kind.needs.for_bytes &= ~passes;
  kind.needs.to_confirm &= ~passes;
  if (kind.latest_part != nullptr) kind.latest_part->in_doubt &= ~passes;
  windows_.begin_launch();
  return Action::count;
}

void Sampler::after_launch(Kind& kind, Action action, bool succeeded) {
  if (!succeeded) --kind.successor().schedule.launches;
  if (action == Action::count) end_count(kind, succeeded, false);
  if (action == Action::trial && replay_.judge_trial(kind.successor(), succeeded)) repeat_and_count(kind);
}

void Sampler::repeat_and_count(Kind& kind) {
  count(kind.successor());
  const bool launched = gpu_.launch_again(true);
  end_count(kind, launched, true);
  if (!launched) {
    windows_.end_epoch();
    gpu_.launch_again(false);
  }
  gpu_.end_trial(true);
}

void Sampler::end_count(Kind& kind, bool succeeded, bool is_repeat) {
  Kind& live = kind.successor();
  windows_.end_launch(kind, succeeded, is_repeat);
  if (!succeeded) ledger_.reconsider(live);
  if (succeeded && windows_.replaying()) replay_.replayed(live);
  if (windows_.unavailable()) live.successor().obstacle = Obstacle::no_counters;
}

void Sampler::release_idle_counters() {
  review_extras();
  LaunchPolicy::release_idle_counters();
  if (!windows_.epoch() || !windows_.backoff().is_over(gpu_.now()) || !windows_.poll()) return;
  windows_.end_epoch();
  windows_.backoff().make_room(gpu_.now());
}

// The share of the GPU's time in kinds that lack this pass and are likely to be launched again.
double Sampler::demand(std::size_t pass) {
  std::erase_if(waiting_, [&](Kind* kind) {
    Schedule& schedule = kind->schedule;
    const bool gone = launches_ - schedule.last_launch > 2 * schedule.longest_gap;
    schedule.listed = !gone && kind->needs.required() != 0 && !kind->kernel().never_counted;
    return !schedule.listed;
  });
  double sum = 0;
  for (const Kind* kind : waiting_) {
    if ((kind->needs.required() & wanted(*kind) & just(pass)) != 0 && !deferred(*kind))
      sum += share(*kind, ledger_);
  }
  return sum;
}

}  // namespace flopstat
