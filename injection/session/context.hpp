#pragma once

#include <optional>
#include <vector>

#include "counting/calls/open_call.hpp"
#include "counting/counters/counter_source.hpp"
#include "counting/probes/probe_source.hpp"
#include "state/graph_table.hpp"
#include "timing/stretches.hpp"

namespace flopstat {

// One CUDA context: sorts its launches into groups, and shows them to each source of counts. Used under the
// session's lock.
class Context {
 public:
  // What all contexts share.
  struct Shared {
    const Api& api;
    const Settings& settings;
    Program& program;
    Tracer& tracer;
    ActivityCorrelator& correlator;
    Stretches& stretches;
    Budget& budget;
    Loan& loan;  // of all the above
    bool with_probes;
  };

  Context(const Shared& shared, CUcontext handle, Device& device);

  // `open_call` is the library call that makes the launch, if any. `is_drawn` is as in OpenLaunch.
  void before_launch(const LaunchCall& call, KernelTable::Entry& entry, OpenCall* open_call, bool is_drawn,
                     Decision& decision);
  // After that, for a launch that is only traced.
  [[nodiscard]] Leeway leeway_of(LaunchGroup& filed_under) const;
  void capture(const LaunchCall& call, const KernelTable::Entry& entry, OpenCall* open_call,
               const StackSample& stack);
  // `layout` is null if the graph's nodes are not known.
  Decision before_graph(const GraphCall& call, const GraphLayout* layout, std::uint32_t correlation);
  void after_launch(const Decision& decision, std::uint32_t correlation, bool succeeded);
  // The program is about to record an event that keeps time.
  void before_timer(CUevent event);

  // See CountSource.
  void poll();
  void file_results(double patience);
  void give_up();
  // Waits for running kernels, and gives the counters back. True if they all ended. By default it waits for
  // as long as they are expected to take, and then some.
  bool drain(std::optional<double> patience = {});

  [[nodiscard]] bool is_wanted() const { return services_.device.wanted; }
  [[nodiscard]] bool can_read_graphs() const {
    return is_wanted() && services_.api.missing_for_reading.empty();
  }
  [[nodiscard]] const GpuQueue& queue() const { return queue_; }
  [[nodiscard]] KernelTable& kernels() { return kernels_; }
  [[nodiscard]] GraphTable& graphs() { return graphs_; }
  [[nodiscard]] DeviceStats& stats() { return services_.device.stats; }
  [[nodiscard]] CounterSource& counters() { return counters_; }
  // Null if graphs get no probes.
  [[nodiscard]] GraphProber* graph_prober() { return probes_ ? probes_->graphs() : nullptr; }

 private:
  Stretches& stretches_;
  GpuQueue queue_;
  DelayClock clock_;
  Services services_;
  KernelTable kernels_;
  GraphTable graphs_;
  CounterSource counters_;
  std::optional<ProbeSource> probes_;
  std::vector<CountSource*> sources_;
};

}  // namespace flopstat
