#include "policy/sampler.hpp"

#include <algorithm>

#include "policy/costs.hpp"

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
  if (windows_.is_open() || windows_.replaying()) return false;
  return wanted(kind) == 0 || deferred(kind) || kind.kernel().never_counted;
}

PassSet Sampler::wanted(const Kind& kind) const {
  const PassSet current = windows_.epoch() ? windows_.epoch()->passes : 0;
  return kind.needs.required() | (kind.needs.to_confirm & current);
}

Treatment Sampler::decide(Kind& kind, std::optional<Obstacle> obstacle) {
  if (windows_.unavailable()) obstacle = Obstacle::no_counters;
  if (kind.kernel().never_counted) obstacle = kind.kernel().never_counted;
  if (obstacle) {
    step_aside();
    return defer(kind, *obstacle);
  }
  if (kind.schedule.launches > 1 && kind.needs.required() != 0 && !kind.schedule.listed) {
    kind.schedule.listed = true;
    waiting_.push_back(&kind);
  }
  if (replay_.open_for(kind, launches_)) return count(kind);
  if (joins_window(kind)) return count(kind);
  step_aside();

  // Closing a window can merge kinds.
  Kind& live = kind.successor();
  if (windows_.unavailable()) return defer(live, Obstacle::no_counters);
  if (wanted(live) == 0 || deferred(live)) return Treatment::trace;
  if (budget_.left(gpu_.now()) <= 0) return defer(live, Obstacle::budget);
  return safe_to_block(live) ? open_window(live) : rehearse(live);
}

// Reopening a window is dear, so it stays open over unwanted launches until they have cost as much.
bool Sampler::joins_window(Kind& kind) {
  if (!windows_.is_open() || windows_.replaying() || !safe_to_block(kind)) return false;
  const PassSet passes = windows_.epoch().value_or(Epoch{}).passes;
  const std::size_t pass = first_of(passes);
  // A patched launch takes its duration from a neighbour.
  if (pass == instruction_pass && (!kind.last_seconds || range_lacks_time(kind))) return false;
  if (pass != first_of(kind.needs.for_flops) && may_be_last_chance(kind)) return false;
  const double launch_cost = cost::launch(pass, kind.last_seconds.value_or(0));
  if ((wanted(kind) & passes) != 0 && budget_.affords(launch_cost, share(kind, ledger_), gpu_.now())) {
    unwanted_cost_ = 0;
  } else {
    unwanted_cost_ += launch_cost;
    const double limit = std::min(cost::window(pass), budget_.left(gpu_.now()));
    if (unwanted_cost_ > limit || demand(pass) == 0) return false;
  }
  return windows_.settle();
}

Treatment Sampler::rehearse(Kind& kind) {
  // Kernels launched once on several streams are left to overlap.
  if (kind.schedule.launches == 1 && !gpu_.runs_alone()) return Treatment::trace;
  if (!windows_.settle()) return defer(kind, Obstacle::gpu_busy);
  gpu_.collect_times();
  const double count_cost = cost::launch(instruction_pass, kind.successor().last_seconds.value_or(0));
  if (count_cost > budget_.left(gpu_.now())) return defer(kind.successor(), Obstacle::budget);
  return Treatment::rehearse;
}

Treatment Sampler::open_window(Kind& kind) {
  if (kind.schedule.launches == 1 || (kind.needs.for_range && kind.opens_doubtful_range()))
    return Treatment::trace;
  const std::optional<std::size_t> pass = choose_pass(kind);
  if (!pass) return Treatment::trace;
  const Epoch epoch{just(*pass), false};
  const bool new_epoch = windows_.epoch() != epoch;
  // By its fourth launch, the rest of the kind's loop has been rehearsed and can share one dear window.
  constexpr std::uint64_t settled_loop = 4;
  if (!new_epoch && *pass != instruction_pass && kind.schedule.launches < settled_loop &&
      !may_be_last_chance(kind))
    return Treatment::trace;
  const bool dear = new_epoch || *pass != instruction_pass;
  if (dear && !windows_.may_pause_at(kind.schedule.launches)) return Treatment::trace;
  const auto affordable = [&](const Kind& candidate) {
    const double own_cost = cost::launch(*pass, candidate.last_seconds.value_or(0)) + cost::window(*pass);
    const double own_share = share(candidate, ledger_);
    return budget_.affords(own_cost, own_share, gpu_.now()) &&
           (!new_epoch ||
            budget_.affords(own_cost + cost::epoch, std::max(own_share, demand(*pass)), gpu_.now()));
  };
  if (kind.last_seconds && !affordable(kind)) return defer(kind, Obstacle::budget);
  if (!windows_.settle()) return defer(kind, Obstacle::gpu_busy);

  // The latest durations say which band this launch belongs to, and can change what is needed.
  gpu_.collect_times();
  Kind& live = kind.successor();
  if ((wanted(live) & epoch.passes) == 0) return Treatment::trace;
  if (!live.last_seconds || range_lacks_time(live)) return defer(live, live.obstacle);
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

Treatment Sampler::count(Kind& kind) {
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
  return Treatment::count;
}

void Sampler::after_launch(Kind& kind, Treatment treatment, bool succeeded) {
  Kind& live = kind.successor();
  if (!succeeded) --live.schedule.launches;
  if (treatment == Treatment::count) {
    windows_.end_launch(kind, succeeded);
    if (!succeeded) ledger_.reconsider(live);
    if (succeeded && windows_.replaying()) replay_.replayed(live);
    if (windows_.unavailable()) live.successor().obstacle = Obstacle::no_counters;
  } else if (treatment == Treatment::rehearse && succeeded) {
    finish_rehearsal(live, windows_);
  }
}

void Sampler::tidy() {
  LaunchPolicy::tidy();
  if (!windows_.epoch() || !windows_.turns().is_over(gpu_.now()) || !windows_.hold(0)) return;
  windows_.end_epoch();
  windows_.turns().make_room(gpu_.now());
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
    if ((kind->needs.required() & just(pass)) != 0 && !deferred(*kind)) sum += share(*kind, ledger_);
  }
  return sum;
}

}  // namespace flopstat
