#pragma once

#include <list>
#include <map>
#include <optional>
#include <unordered_map>

#include "counting/probes/kernel_copy.hpp"
#include "counting/probes/sums_buffer.hpp"
#include "state/kernel_table.hpp"

namespace flopstat {

// Counts one context's FLOPs by launching probed copies of its kernels in their place. The context must be
// current in every call, and the session's lock held.
class Prober {
 public:
  // What it needs of its context.
  class Host {
   public:
    Host() = default;
    Host(const Host&) = delete;
    Host& operator=(const Host&) = delete;
    virtual ~Host() = default;

    // Calls `load` if the GPU is soon idle: a load waits for all queued work, which may wait for this thread.
    virtual void when_idle(bool is_first, const std::function<void()>& load) = 0;
    // Throws CudaError.
    virtual void own_stream_made(CUstream stream) = 0;
    virtual void own_copy_made(std::size_t bytes) = 0;
  };

  struct NodeProbe {
    ProbedLaunch* launch;
    SumsBuffer::Slot slot;
    CUdeviceptr sums;
  };

  Prober(const Api& api, Program& program, DeviceStats& stats, Host& host, bool probes_all)
      : api_(api), program_(program), stats_(stats), host_(host), probes_all_(probes_all) {}

  // With --count exact.
  [[nodiscard]] bool probes_all() const { return probes_all_; }
  [[nodiscard]] bool is_out_of_slots() const { return sums_ && sums_->free_slots() == 0; }

  // Call before the launch of a kernel whose copy is wanted.
  void prepare(const KernelTable::Entry& entry);
  // Null if it has none that is loaded.
  KernelCopy* copy_of(const Kernel& kernel);

  // Call for each launch that is not counted otherwise. It does no floating-point arithmetic.
  bool wants(LaunchGroup& launch_group, bool is_timed);
  // Null if this launch cannot be probed. Otherwise `replacement` is to be launched in its place.
  ProbedLaunch* probe(LaunchGroup& launch_group, const LaunchCall& call, Replacement& replacement);
  // Where all the probed nodes of that launch group add their counts, or nothing if there is no room.
  std::optional<CUdeviceptr> sums_for_nodes(LaunchGroup& launch_group, const Kernel& kernel);
  // Sums for one node in one launch of its graph, or nothing if there is no room.
  std::optional<NodeProbe> probe_node(LaunchGroup& launch_group);
  // If the node has been given their address, they are kept from other launches until they are released.
  void submit_node(const NodeProbe& probe, std::uint32_t correlation, bool is_given);
  void release_node(const NodeProbe& probe);

  [[nodiscard]] bool has_news() const { return !pending_.empty() || !nodes_.empty(); }
  // Files the launches that have ended. It waits that many seconds for their sums, and leaves them to a later
  // call if they have not come.
  void collect(double patience);
  // Files the times of those whose sums never came.
  void give_up();

 private:
  struct Pending {
    ProbedLaunch launch;
    SumsBuffer::Slot slot;
    const KernelCopy* copy;
    bool is_in_read = false;
    // The driver reads these after the entry hook has returned.
    CUdeviceptr sums = 0;
    std::vector<void*> arguments{};
  };
  struct Nodes {
    SumsBuffer::Slot slot;
    std::optional<std::uint64_t> launches_in_read;
    std::uint64_t launches_read = 0;
    double lead = 0;  // see NodeSums
  };
  struct Candidate {
    KernelCopy copy;
    std::uint64_t calls = 0;  // of `prepare`
  };

  void load(Kernel& kernel, KernelCopy& copy);
  bool begin_read();
  void end_read();

  const Api& api_;
  Program& program_;
  DeviceStats& stats_;
  Host& host_;
  bool probes_all_;
  ProbeChoice choice_;
  std::unordered_map<const Kernel*, Candidate> copies_;
  std::optional<SumsBuffer> sums_;
  std::list<Pending> pending_;
  std::map<std::pair<LaunchGroup*, const KernelCopy*>, Nodes> nodes_;
  bool is_reading_ = false;
  bool lacks_memory_ = false;
};

}  // namespace flopstat
