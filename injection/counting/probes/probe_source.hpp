#pragma once

#include "counting/probes/graph_prober.hpp"
#include "counting/source.hpp"

namespace flopstat {

// Probes in one context: when it is safe to load, launch and read them.
class ProbeSource final : public CountSource, private Prober::Host {
 public:
  // `stop_counting` gets the counters out of the way of flopstat's own work on the GPU.
  ProbeSource(const Services& services, KernelTable& kernels, std::function<void()> stop_counting);

  // Call before a launch is sorted into its group, if its kernel's copy is wanted.
  void prepare(const KernelTable::Entry& entry);
  void before_launch(const LaunchCall& call, const KernelTable::Entry& entry, KernelTable::Work work,
                     Decision& decision) override;
  void narrow(LaunchGroup& filed_under, Leeway& leeway) const override;
  void after_launch(const Decision& decision, std::uint32_t correlation, bool succeeded) override;
  void poll() override;
  void file_results(double patience) override;
  void give_up() override { prober_.give_up(); }

  // Null if graphs get no probes.
  GraphProber* graphs() { return graphs_ ? &*graphs_ : nullptr; }

 private:
  [[nodiscard]] bool holds_back() const;
  void when_idle(bool is_first, const std::function<void()>& load) override;
  void own_stream_made(CUstream stream) override;
  void own_copy_made(std::size_t bytes) override { services_.correlator.ignore_copy(bytes); }

  void read_sums(double patience);
  [[nodiscard]] bool runs_in_this_context(const LaunchCall& call, const KernelTable::Entry& entry) const;

  Services services_;
  std::function<void()> stop_counting_;
  Prober prober_;
  std::optional<GraphProber> graphs_;
  bool was_too_busy_to_load_ = false;
};

}  // namespace flopstat
