// usage: gpu_workloads SCENARIO REPEATS [spare-stream]
// A spare stream makes the program one that flopstat does not replay.
#include <vector>

#include "scenario.cuh"

int main(int argc, char** argv) {
  using namespace workloads;
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    Scenarios scenarios = counting_scenarios();
    scenarios.merge(bound_scenarios());
    scenarios.merge(dense_scenarios());
    scenarios.merge(tensor_scenarios());
    scenarios.merge(graph_scenarios());
    scenarios.merge(guest_scenarios());
    scenarios.merge(kill_scenarios());
    scenarios.merge(launch_scenarios());
    scenarios.merge(lifetime_scenarios());
    scenarios.merge(probe_scenarios());
    scenarios.merge(region_scenarios());
    if (words.size() > 2) new_stream();
    scenarios.at(words.at(0))(std::stoi(words.at(1)));
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "gpu_workloads: %s\n", error.what()));
    return 1;
  }
  return 0;
}
