#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>

#include "counting/probes/node_parameters.hpp"
#include "counting/probes/prober.hpp"
#include "model/graph_layout.hpp"

namespace flopstat {

// A graph's node that has a probed copy.
struct ProbedNode {
  enum class Work : std::uint8_t {
    steady,    // nothing suggests that it varies
    in_doubt,  // what it reads may steer it, and a warm-up often has other data
    varies,
  };

  CUgraphNode handle;
  Kernel* kernel;
  Geometry geometry;
  NodeParameters parameters;
  CUdeviceptr shared_sums;  // where it adds while it is probed in every launch
  Work work;
};

// Takes the probes out of an executable's steady nodes, and puts them back for a launch now and then. The
// program may destroy its graph, so the executable is updated from a clone. That would undo any change that
// the program had made to it, so `end` must come before one.
class NodeSwitch {
 public:
  // `graph` has the nodes' copies, as its executable will. Throws CudaError.
  NodeSwitch(const Api& api, Prober& prober, CUgraph graph, std::span<const ProbedNode> nodes);

  // Chooses the nodes to probe in this launch. False if the executable cannot be updated.
  bool before_launch(CUgraphExec executable, const GraphLayout& layout, std::uint32_t correlation,
                     bool is_check);
  // Leaves every node probed.
  void end(CUgraphExec executable);
  // The executable no longer has the address of any launch's own sums.
  void release_sums();

  // In the executable, as it is now.
  [[nodiscard]] bool has_shared_sums() const { return has_shared_sums_; }
  [[nodiscard]] bool has_own_sums() const { return !own_sums_.empty(); }

 private:
  struct Node : ProbedNode {
    std::uint32_t number;
    CUdeviceptr sums;    // that it adds to, or 0 if it has its original kernel
    CUdeviceptr wanted;  // for the next launch
  };
  // Nodes that do the same work. They take turns to be probed.
  struct Member {
    std::vector<Node*> nodes;
    std::set<RangeId> ranges;  // the first few that it was probed in
    bool is_in_doubt = false;  // it is probed in every launch, until checks show that it repeats
    bool stays_probed = false;
  };
  struct OwnSums {
    Prober::NodeProbe probe;
    Node* node;
  };

  void sort_nodes(const GraphLayout& layout);
  bool is_time_for_those_in_doubt();
  void follow_doubt(LaunchGroup& launch_group, Member& member, bool is_check, const GraphLayout& layout,
                    std::vector<OwnSums>& own);
  // False if there is no room for its sums.
  bool probe_one(LaunchGroup& launch_group, const Member& member, const GraphLayout& layout,
                 std::vector<OwnSums>& own);
  bool update(CUgraphExec executable);
  void disown_counts();

  const Api& api_;
  Prober& prober_;
  std::unique_ptr<CUgraph_st, decltype(Api::cuGraphDestroy)> clone_;
  std::vector<Node> nodes_;
  std::map<LaunchGroup*, Member> members_;
  std::vector<OwnSums> own_sums_;
  std::chrono::steady_clock::time_point checked_in_doubt_;
  bool has_shared_sums_ = true;
  bool is_sorted_ = false;
};

}  // namespace flopstat
