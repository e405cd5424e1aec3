// A way of counting that acts on launches. Library calls need none: see calls/open_call.hpp.
#pragma once

#include "counting/action.hpp"
#include "counting/delay_clock.hpp"
#include "model/graph_layout.hpp"
#include "state/kernel_table.hpp"
#include "timing/gpu_queue.hpp"

namespace flopstat {

// What a source works with. The first part is the process's, and the rest its context's.
struct Services {
  const Api& api;
  const Settings& settings;
  Program& program;
  Tracer& tracer;
  ActivityCorrelator& correlator;
  Budget& budget;

  CUcontext context;
  Device& device;
  GpuQueue& queue;
  DelayClock& clock;

  [[nodiscard]] Timers::Moment moment() const {
    return {tracer.now() - budget.idle(), program.calls_entered};
  }
};

// What becomes of one launch, of a kernel or of a graph.
struct Decision {
  LaunchGroup* launch_group = nullptr;  // null if the launch was not selected
  double* left_out_seconds = nullptr;   // where to note its duration in that case
  Graph* graph = nullptr;
  bool is_traced = true;
  // By the counters.
  Action action = Action::trace;
  bool unrolled = false;
  // By probes.
  NodeProbes node_probes = NodeProbes::none;
  ProbedLaunch* probed = nullptr;
  Replacement replacement{};
};

// What may become of the launches that follow one and are like it, until the stats are next digested.
struct Leeway {
  std::uint32_t launches = UINT32_MAX;  // that no source of counts needs to see
  std::uint16_t probe_one_in = 0;       // but for those drawn at these odds; 0 for none

  void limit(std::uint64_t most) {
    launches = static_cast<std::uint32_t>(std::min<std::uint64_t>(launches, most));
  }
};

// Each context has its own, used under the session's lock. Each sees what those before it have decided.
class CountSource {
 public:
  CountSource() = default;
  CountSource(const CountSource&) = delete;
  CountSource& operator=(const CountSource&) = delete;
  virtual ~CountSource() = default;

  // Where it leaves a launch alone, it does no floating-point arithmetic: the program may have enabled traps.
  virtual void before_launch(const LaunchCall& call, const KernelTable::Entry& entry, KernelTable::Work work,
                             Decision& decision) = 0;
  // After a launch that is only traced. It does no floating-point arithmetic either.
  virtual void narrow(LaunchGroup& filed_under, Leeway& leeway) const = 0;
  // Follows a launch that failed or that the counters acted on.
  virtual void after_launch(const Decision& decision, std::uint32_t correlation, bool succeeded) = 0;

  // Called a few times a second, while launches wait.
  virtual void poll() = 0;
  // Files all the results that there are, waiting at most that long for them.
  virtual void file_results(double patience) = 0;
  // Files what it can with no call to CUDA or CUPTI, since no more results will come.
  virtual void give_up() = 0;
};

}  // namespace flopstat
