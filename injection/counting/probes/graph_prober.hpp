#pragma once

#include <list>
#include <unordered_map>

#include "counting/probes/prober.hpp"

namespace flopstat {

// Puts probed copies into executable graphs. The program's own graph has them only while the driver makes or
// updates an executable from it, so the program never sees one.
class GraphProber {
 public:
  // A node's parameters, with its own copy of the arguments.
  struct NodeParameters {
    CUDA_KERNEL_NODE_PARAMS parameters{};
    std::vector<std::vector<std::byte>> arguments;
    std::vector<void*> list;
    CUdeviceptr sums = 0;
  };
  // What the nodes were, before `swap_in` changed them.
  using Swapped = std::list<std::pair<CUgraphNode, NodeParameters>>;

  GraphProber(const Api& api, CUcontext context, const Program& program, Device& device, KernelTable& kernels,
              Prober& prober)
      : api_(api),
        context_(context),
        program_(program),
        device_(device),
        kernels_(kernels),
        prober_(prober) {}

  Swapped swap_in(CUgraph graph);
  static void swap_out(const Api& api, const Swapped& swapped);
  // False if the node is better left as it is. Otherwise `probed` stands for `wanted`, and points into it.
  bool replace(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& wanted, bool has_no_twin,
               NodeParameters& probed);

  // The executables that may get probes, and whether they have any. The counters must then keep off them: a
  // launch that they count has no records, and would still add to the sums.
  std::unordered_map<CUgraphExec, bool> executables;

  [[nodiscard]] bool has_probes(CUgraphExec executable) const {
    const auto found = executables.find(executable);
    return found != executables.end() && found->second;
  }

 private:
  struct Contents {
    std::vector<CUgraphNode> kernels;
    bool has_conditions = false;  // its records then cannot be matched with ordinary launches
  };

  void add_contents(CUgraph graph, Contents& contents) const;
  void swap_kernel(CUgraphNode node, bool has_no_twin, Swapped& swapped);

  const Api& api_;
  CUcontext context_;
  const Program& program_;
  Device& device_;
  KernelTable& kernels_;
  Prober& prober_;
};

}  // namespace flopstat
