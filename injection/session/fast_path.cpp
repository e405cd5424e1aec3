#include "session/fast_path.hpp"

#include <pthread.h>

#include "common/stack_odds.hpp"

namespace flopstat {
namespace {

struct ThreadCache {
  DecisionCache decisions;
  Random random;
};

// A thread_local with a destructor would take the loader's lock, and end before the program's exit handlers.
constinit thread_local ThreadCache* this_thread = nullptr;

DecisionCache::Site site_of(CUcontext context, const LaunchCall& call, const OpenLaunch& launch,
                            LaunchRanges::Place place) {
  constexpr RangeId unwanted = captured;  // no launch on the fast path is
  return {context, call, launch.open_call != nullptr ? launch.open_call->call().key : 0,
          place.wanted ? place.range : unwanted};
}

StackChoice stack_choice(const DecisionCache::Decided& decided) {
  if (decided.filed_under == nullptr) return StackChoice::skipped;
  if (!decided.draws_stacks) return StackChoice::certain;
  return this_thread->random.one_in(stack_odds) ? StackChoice::drawn : StackChoice::skipped;
}

}  // namespace

FastPath::FastPath(const Gate& gate, Program& program, const Tracer& tracer, ActivityCorrelator& correlator,
                   const Stretches& stretches, StackSampler& stacks)
    : gate_(gate),
      program_(program),
      tracer_(tracer),
      correlator_(correlator),
      stretches_(stretches),
      stacks_(stacks) {
  if (pthread_key_create(&thread_ending_, [](void*) { delete std::exchange(this_thread, nullptr); }) != 0)
    throw CudaError("the program has used up its thread-specific keys");
}

// After an unload, the driver can give the same handle to other code.
std::uint64_t FastPath::revision() const {
  return revision_.load(std::memory_order_relaxed) + program_.module_unloads.load(std::memory_order_relaxed);
}

bool FastPath::begin_launch(CUcontext context, const LaunchCall& call, OpenLaunch& launch) {
  if (this_thread == nullptr || !gate_.is_open() || tracer_.is_flush_overdue()) return false;
  const std::optional<LaunchRanges::Place> place = program_.ranges.known_place();
  if (!place) return false;
  DecisionCache& decisions = this_thread->decisions;
  decisions.keep_only(revision());
  DecisionCache::Decided* decided = decisions.find(site_of(context, call, launch, *place), program_.memory);
  if (decided == nullptr || decided->launches_left == 0) return false;
  launch.is_drawn =
      decided->probe_one_in != 0 && !stretches_.is_off() && this_thread->random.one_in(decided->probe_one_in);
  if (launch.is_drawn) return false;
  launch.read_stack(stacks_, call.function, stack_choice(*decided));
  if (!enter(*decided, call, launch)) return false;
  const bool odds_grow = --decided->launches_left % 2 == 0 && decided->probe_one_in != 0;
  if (odds_grow && decided->probe_one_in < longest_odds) ++decided->probe_one_in;
  launch.context = decided->context;
  launch.decision.launch_group = decided->filed_under;
  if (launch.open_call != nullptr) launch.open_call->add(decided->in_call);
  return true;
}

// Whoever closes the gate waits for the launches that have entered, so this enters first and looks second.
bool FastPath::enter(const DecisionCache::Decided& decided, const LaunchCall& call, OpenLaunch& launch) {
  const std::uint64_t number = ++program_.calls_entered;
  if (gate_.is_open() && !stretches_.is_switch_due(number) &&
      (decided.filed_under != nullptr || !stretches_.is_off()) &&
      correlator_.expect_repeat(launch.correlation,
                                {.stats = decided.stats,
                                 .launch_group = decided.filed_under,
                                 .left_out_seconds = decided.left_out_seconds,
                                 .untraced_at = stretches_.is_off() ? tracer_.nanoseconds() : 0,
                                 .stack = launch.stack},
                                decided.adds_threads ? thread_count(call.geometry) : 0)) {
    return true;
  }
  ++program_.calls_returned;
  return false;
}

void FastPath::remember(CUcontext context, const LaunchCall& call, const KernelTable::Entry& entry,
                        const OpenLaunch& launch) {
  const Decision& decision = launch.decision;
  const std::optional<LaunchRanges::Place> place = program_.ranges.known_place();
  if (!place || decision.action != Action::trace || program_.selection.is_skipping()) return;
  DecisionCache::Decided decided{launch.context, &launch.context->stats(), decision.launch_group,
                                 decision.left_out_seconds};
  DecisionCache::Arguments arguments{.matter = false};
  Leeway leeway;
  if (decision.launch_group != nullptr) {
    leeway = launch.context->leeway_of(*decision.launch_group);
    const Shape& shape = *decision.launch_group->shape;
    constexpr std::uint64_t many = 256;
    const bool recurs = stretches_.is_host_bound() && decision.launch_group->schedule.launches >= many;
    // The call's sizes then tell as much as the kernel's arguments, which can be kilobytes.
    const bool call_tells =
        recurs && shape.call && shape.launch_groups.size() == 1 && shape.overflow == nullptr;
    arguments = {shape.geometry && entry.reads_arguments() && !call_tells, entry.argument_sizes,
                 shape.ignored};
    decided.adds_threads = shape.stands_for_a_size();
    // A sample of a few launches would miss their callers, and library calls do most of the FLOPs.
    decided.draws_stacks = recurs && launch.open_call == nullptr;
  }
  if (leeway.launches == 0) return;
  decided.launches_left = leeway.launches;
  decided.probe_one_in = leeway.probe_one_in;
  if (launch.open_call != nullptr) decided.in_call = launch.open_call->latest();
  if (this_thread == nullptr) {
    this_thread = new ThreadCache{.random = Random(launch.correlation)};
    pthread_setspecific(thread_ending_, this_thread);
  }
  this_thread->decisions.keep_only(revision());
  this_thread->decisions.add(site_of(context, call, launch, *place), arguments, program_.memory, decided);
}

}  // namespace flopstat
