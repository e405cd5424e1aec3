#pragma once

#include <atomic>

#include "session/context.hpp"
#include "session/decision_cache.hpp"
#include "session/gate.hpp"
#include "stacks/stack_sampler.hpp"

namespace flopstat {

// A launch between its entry hook and its exit hook.
struct OpenLaunch {
  Context* context = nullptr;  // null if nothing runs that we can tell apart, as in a capture
  Decision decision{};
  std::uint32_t correlation = 0;
  OpenCall* open_call = nullptr;  // the library call that makes it
  bool is_drawn = false;          // to be probed, on the fast path
  StackSample stack{};
  ReplayTimer::Events* events = nullptr;  // round a graph's launch

  void read_stack(StackSampler& sampler, CUfunction kernel, StackChoice choice) {
    stack = sampler.at_launch(kernel, choice);
    if (open_call != nullptr) stack.flop = open_call->call().flop;
  }
};

// Takes an ordinary launch past the session's lock: one like an earlier launch of its thread, of which no
// source of counts wanted more. It does no floating-point arithmetic.
class FastPath {
 public:
  FastPath(const Gate& gate, Program& program, const Tracer& tracer, ActivityCorrelator& correlator,
           const Stretches& stretches, StackSampler& stacks);

  // False if the launch must take the lock.
  bool begin_launch(CUcontext context, const LaunchCall& call, OpenLaunch& launch);

  // The rest are called under the lock. This one lets the thread's like launches follow, if they may.
  void remember(CUcontext context, const LaunchCall& call, const KernelTable::Entry& entry,
                const OpenLaunch& launch);
  // Every launch asks the sources of counts again.
  void forget() { revision_.fetch_add(1, std::memory_order_relaxed); }

 private:
  [[nodiscard]] std::uint64_t revision() const;
  bool enter(const DecisionCache::Decided& decided, const LaunchCall& call, OpenLaunch& launch);

  const Gate& gate_;
  Program& program_;
  const Tracer& tracer_;
  ActivityCorrelator& correlator_;
  const Stretches& stretches_;
  StackSampler& stacks_;
  pthread_key_t thread_ending_{};
  std::atomic<std::uint64_t> revision_ = 0;
};

}  // namespace flopstat
