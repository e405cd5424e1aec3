// Graphs are chains. A node's id holds its graph's in the upper half, and an executable graph has its own.
#pragma once

#include "machine.hpp"

// NOLINTBEGIN(readability-identifier-naming): cuda.h names these
struct CUgraphNode_st {
  // What the node shows of its arguments. They last until it gets others.
  struct Arguments {
    fake::Work work;
    CUdeviceptr sums = 0;
    std::array<void*, 2> list = {&work, &sums};
  };

  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_KERNEL;
  fake::Run run{};
  CUgraph child = nullptr;
  bool destroyed = false;
  Arguments* shown = nullptr;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};

struct CUgraphExec_st {
  CUgraph source;
  cuuint64_t flags;
  std::deque<CUgraphNode_st> nodes;
  std::set<std::size_t> disabled;
};
// NOLINTEND(readability-identifier-naming)
