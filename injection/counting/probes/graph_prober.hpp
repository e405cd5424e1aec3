#pragma once

#include <memory>
#include <unordered_map>

#include "counting/probes/node_switch.hpp"

namespace flopstat {

// Puts probed copies into executable graphs. The program's own graph has them only while the driver makes or
// updates an executable from it, so the program never sees one.
class GraphProber {
 public:
  // A graph whose nodes have been given their copies.
  struct Swapped {
    std::vector<ProbedNode> nodes;
    std::unique_ptr<NodeSwitch> node_switch;  // null if they are all to stay probed
  };

  GraphProber(const Api& api, CUcontext context, const Program& program, Device& device, KernelTable& kernels,
              Prober& prober)
      : api_(api),
        context_(context),
        program_(program),
        device_(device),
        kernels_(kernels),
        prober_(prober) {}

  // Call before an executable is made from the graph, or `updated` from it.
  Swapped swap_in(CUgraph graph, CUgraphExec updated);
  // Call if the driver has done so.
  void add(CUgraphExec executable, Swapped& swapped);
  // Call in any case. False if a node has kept its copy.
  static bool swap_out(const Api& api, Swapped& swapped);
  // Call before the program sets a node of an executable. Nothing if it is better left as it is.
  std::optional<ProbedNode> set_node(CUgraphExec executable, CUgraphNode node,
                                     const CUDA_KERNEL_NODE_PARAMS& wanted);

  // The counters must keep off a launch with probes: it would have no records, and still add to the sums.
  // `layout` is null if its nodes are not known.
  NodeProbes before_launch(CUgraphExec executable, const GraphLayout* layout, std::uint32_t correlation);

  // These ignore another context's executable, and need none to be current.
  [[nodiscard]] bool knows(CUgraphExec executable) const { return executables_.contains(executable); }
  // Call before the program changes it, or launches it where `before_launch` is not called.
  void stop_switching(CUgraphExec executable);
  void remove(CUgraphExec executable);

 private:
  struct Executable {
    bool has_fixed_probes = false;  // in every launch
    std::unique_ptr<NodeSwitch> node_switch;
    std::uint64_t launches = 0;
  };
  struct Contents {
    std::vector<CUgraphNode> kernels;
    std::vector<CUgraphNode> nested_kernels;
    bool has_conditions = false;  // its records then cannot be matched with ordinary launches
    bool is_plain = true;         // it has only kernels, copies and memsets
  };

  void add_contents(CUgraph graph, bool is_nested, Contents& contents) const;
  void swap_kernel(CUgraphNode node, bool has_no_twin, Swapped& swapped);
  std::optional<ProbedNode> with_copy(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS& wanted,
                                      bool has_no_twin);
  bool is_time_to_check(const Graph& graph);

  const Api& api_;
  CUcontext context_;
  const Program& program_;
  Device& device_;
  KernelTable& kernels_;
  Prober& prober_;
  std::unordered_map<CUgraphExec, Executable> executables_;
  Random random_;
};

}  // namespace flopstat
