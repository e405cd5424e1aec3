#include "counting/counters/unroller.hpp"

#include <utility>

namespace flopstat {

bool Unroller::begin(const GraphCall& call, const GraphLayout& layout,
                     std::span<const GraphNode* const> nodes, std::size_t pass) {
  graph_ = call.graph;
  for (const GraphNode* node : nodes) {
    if (api_.cuGraphNodeSetEnabled(graph_, node->handle, 0) != CUDA_SUCCESS) {
      switch_on_from(0);
      return false;
    }
    switched_off_.push_back(node->handle);
  }
  std::size_t launched = 0;
  for (const GraphNode* node : nodes) {
    const std::optional<NodeLaunch>& launch = node->launch;
    if (!launch ||
        !run(*launch, layout.find(launch->kernel->symbol, launch->geometry, node->number), call.stream, pass))
      break;
    ++launched;
  }
  batches_.close();
  if (ran_uncounted_) wait_for_idle();
  switch_on_from(launched);  // the graph runs what we could not
  return launched > 0;
}

// A node that was not selected has no launch group, and runs uncounted.
bool Unroller::run(const NodeLaunch& launch, LaunchGroup* launch_group, CUstream stream, std::size_t pass) {
  if (launch_group == nullptr) {
    batches_.close();
    ran_uncounted_ = true;
  } else if (batches_.is_open() || (wait_for_idle() && batches_.open({.passes = just(pass)}))) {
    batches_.begin_launch();
  } else {
    return false;
  }
  std::vector<void*> arguments;
  arguments.reserve(launch.arguments.size());
  for (const std::vector<std::byte>& value : launch.arguments)
    arguments.push_back(const_cast<std::byte*>(value.data()));
  const LaunchCall call{.function = launch.function,
                        .geometry = launch.geometry,
                        .stream = stream,
                        .arguments = arguments.data()};
  const bool launched = repeat_launch(api_, call) == CUDA_SUCCESS;
  if (launch_group != nullptr) batches_.end_launch(*launch_group, launched);
  return launched;
}

// A counted node has ended by now. Another may be long, but waits for nothing.
bool Unroller::wait_for_idle() {
  constexpr double patience = 10;
  return std::exchange(ran_uncounted_, false) ? batches_.hold(patience) : batches_.wait_for_idle();
}

void Unroller::switch_on_from(std::size_t first) {
  for (; switched_off_.size() > first; switched_off_.pop_back()) {
    if (api_.cuGraphNodeSetEnabled(graph_, switched_off_.back(), 1) == CUDA_SUCCESS) continue;
    program_.note(
        "A graph's node could not be switched on again after it was counted. Do not trust the command's "
        "results; run it again with --count sample --replay never.");
  }
}

}  // namespace flopstat
