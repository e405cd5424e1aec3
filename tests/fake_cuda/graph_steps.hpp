#pragma once

#include <functional>
#include <iostream>
#include <optional>
#include <vector>

#include "step.hpp"
#include "work.hpp"

// The steps that make, change and launch graphs. They work on the latest graph, or on the one named by `id`.
class GraphSteps {
 public:
  void run(const Step& step, CUstream stream) {
    const auto graph = [&]() -> Graph& { return graphs_.at(step.number("id", graphs_.size() - 1)); };
    const std::map<std::string, std::function<void()>> verbs = {
        {"capture", [&] { cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL); }},
        {"end_capture", [&] { instantiate(step, end_capture(stream)); }},
        {"end_update", [&] { update(graph(), end_capture(stream)); }},
        {"set_node", [&] { set_node(step, graph()); }},
        {"enable_node",
         [&] { cuGraphNodeSetEnabled(graph().executable, node(step, graph()), step.number("to", 1U)); }},
        {"graph",
         [&] {
           for (int time = 0; time < step.number("times", 1); ++time) {
             cuGraphLaunch(graph().executable, stream);
             if (step.number("wait", 0) != 0) fake_wait();
           }
         }},
    };
    verbs.at(step.verb)();
  }

 private:
  struct Graph {
    CUgraph source;
    CUgraphExec executable = nullptr;
    std::optional<CUDA_KERNEL_NODE_PARAMS> held;  // with "hold", read before the instantiation
  };

  static void watch(CUgraph source, const std::function<void()>& use) {
    const std::size_t before = fake_graph_digest(source);
    use();
    if (fake_graph_digest(source) != before) std::cout << "graph_changed 1\n";
  }

  static void update(const Graph& graph, CUgraph source) {
    watch(source, [&] { cuGraphExecUpdate(graph.executable, source, nullptr); });
  }

  static CUgraph end_capture(CUstream stream) {
    CUgraph captured = nullptr;
    cuStreamEndCapture(stream, &captured);
    return captured;
  }

  // As PyTorch does, it destroys the source unless told to keep it.
  void instantiate(const Step& step, CUgraph source) {
    const std::map<std::string, CUgraphNodeType> types = {{"child", CU_GRAPH_NODE_TYPE_GRAPH},
                                                          {"conditional", CU_GRAPH_NODE_TYPE_CONDITIONAL},
                                                          {"copy", CU_GRAPH_NODE_TYPE_MEMCPY},
                                                          {"host", CU_GRAPH_NODE_TYPE_HOST},
                                                          {"memset", CU_GRAPH_NODE_TYPE_MEMSET}};
    if (step.settings.contains("with")) fake_add_node(&source, types.at(step.settings.at("with")));
    Graph& graph = graphs_.emplace_back(Graph{source});
    if (step.number("hold", 0) != 0) cuGraphKernelNodeGetParams(node(step, graph), &graph.held.emplace());
    watch(source, [&] { cuGraphInstantiateWithFlags(&graph.executable, source, step.number("flags", 0U)); });
    if (step.number("keep", 0) == 0) cuGraphDestroy(source);
  }

  static CUgraphNode node(const Step& step, const Graph& graph) {
    std::size_t count = 0;
    cuGraphGetNodes(graph.source, nullptr, &count);
    std::vector<CUgraphNode> nodes(count);
    cuGraphGetNodes(graph.source, nodes.data(), &count);
    return nodes.at(step.number<std::size_t>("node", 0));
  }

  static void set_node(const Step& step, const Graph& graph) {
    CUDA_KERNEL_NODE_PARAMS values = graph.held.value_or(CUDA_KERNEL_NODE_PARAMS{});
    if (!graph.held) cuGraphKernelNodeGetParams(node(step, graph), &values);
    fake::Work work = *static_cast<const fake::Work*>(values.kernelParams[0]);
    work.ffma = step.number("ffma", 0.0);
    void* argument = &work;
    values.kernelParams = &argument;
    cuGraphExecKernelNodeSetParams(graph.executable, node(step, graph), &values);
  }

  std::vector<Graph> graphs_;
};
