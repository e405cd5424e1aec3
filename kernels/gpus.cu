#include "gpus.hpp"

#include <string>

#include "common/device_facts.hpp"
#include "runtime.cuh"

namespace flopstat::kernels {

std::vector<Gpu> list_gpus() {
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess) {
    throw std::runtime_error(std::string("no usable NVIDIA GPU and driver (") + cudaGetErrorString(error) +
                             ")");
  }
  std::vector<Gpu> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal));
    int clock_khz = 0;
    int memory_clock_khz = 0;
    check(cudaDeviceGetAttribute(&clock_khz, cudaDevAttrClockRate, ordinal));
    check(cudaDeviceGetAttribute(&memory_clock_khz, cudaDevAttrMemoryClockRate, ordinal));
    gpus.push_back({ordinal, uuid_text(properties.uuid.bytes), properties.name,
                    (10 * properties.major) + properties.minor, properties.multiProcessorCount,
                    1e3 * clock_khz, dram_ceiling(memory_clock_khz, properties.memoryBusWidth),
                    properties.integrated == 0 && properties.pageableMemoryAccessUsesHostPageTables == 0});
  }
  return gpus;
}

void use_gpu(const Gpu& gpu) { check(cudaSetDevice(gpu.ordinal)); }

void release_gpu(const Gpu& gpu) {
  use_gpu(gpu);
  check(cudaDeviceReset());
}

}  // namespace flopstat::kernels
