#pragma once

#include "scenario.cuh"

namespace workloads {

// What a function launches on the thread's own stream.
struct Graph {
  template <class Body>
  explicit Graph(const Body& body) {
    check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    body();
    check(cudaStreamEndCapture(cudaStreamPerThread, &source));
    check(cudaGraphInstantiate(&runnable, source));
  }
  void launch() const { check(cudaGraphLaunch(runnable, cudaStreamPerThread)); }
  void replay(int times) const {
    for (int time = 0; time < times; ++time) launch();
    check(cudaDeviceSynchronize());
  }

  cudaGraph_t source = nullptr;
  cudaGraphExec_t runnable = nullptr;
};

}  // namespace workloads
