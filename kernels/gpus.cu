#include "gpus.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <string>

#include "common/device_facts.hpp"
#include "runtime.cuh"

namespace flopstat::kernels {
namespace {

// As the injection library asks, since only this call is documented to tell a MIG slice from its GPU.
CUuuid uuid_of(int ordinal) {
  static const auto get = reinterpret_cast<decltype(&cuDeviceGetUuid_v2)>(
      dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL), "cuDeviceGetUuid_v2"));
  CUuuid uuid{};
  if (get == nullptr || get(&uuid, ordinal) != CUDA_SUCCESS)
    throw std::runtime_error("the driver gives no UUID for a GPU");
  return uuid;
}

}  // namespace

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
    gpus.push_back({ordinal, uuid_text(uuid_of(ordinal).bytes, properties.name), properties.name,
                    (10 * properties.major) + properties.minor, properties.multiProcessorCount,
                    1e3 * clock_khz, dram_ceiling(memory_clock_khz, properties.memoryBusWidth),
                    is_on_pcie(properties.integrated, properties.pageableMemoryAccessUsesHostPageTables)});
  }
  return gpus;
}

void use_gpu(const Gpu& gpu) { check(cudaSetDevice(gpu.ordinal)); }

void release_gpu(const Gpu& gpu) {
  use_gpu(gpu);
  check(cudaDeviceReset());
}

}  // namespace flopstat::kernels
