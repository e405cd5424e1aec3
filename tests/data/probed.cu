// The kernels that the fake driver runs with probes. Their arithmetic is only of the kinds that it knows.
#include "../fake_cuda/work.hpp"

// NOLINTNEXTLINE(misc-use-internal-linkage): the fake knows it by this name
__constant__ float factor;

namespace {

template <class T>
__device__ T* values_of(const fake::Work& work) {
  return reinterpret_cast<T*>(work.data);
}

template <class T>
__device__ void multiply_and_add(const fake::Work& work) {
  T* values = values_of<T>(work) + threadIdx.x;
  values[0] = fma(values[0], values[32], values[64]);
}

}  // namespace

extern "C" {

__global__ void steady(fake::Work work) { multiply_and_add<float>(work); }
__global__ void second(fake::Work work) { multiply_and_add<float>(work); }
__global__ void moves(fake::Work work) { work.data->copied = work.data->runs; }

__global__ void mixed(fake::Work work) {
  multiply_and_add<double>(work);
  multiply_and_add<float>(work);
}

__global__ void steered(fake::Work work) {
  const int turns = work.data->copied;
  for (int turn = 0; turn < turns; ++turn) multiply_and_add<float>(work);
}

__global__ void polls(fake::Work work) {
  while (*values_of<const volatile int>(work) == 0) {
  }
  multiply_and_add<float>(work);
}

__global__ void reads_constant(fake::Work work) {
  float* values = values_of<float>(work) + threadIdx.x;
  values[0] = fmaf(values[0], factor, values[32]);
}

// The patcher refuses it.
__global__ void allocates(fake::Work work) {
  multiply_and_add<float>(work);
  *values_of<void*>(work) = malloc(work.seed);
}

__global__ void product(fake::Work work) {
  float4 sum{};
  asm volatile("wgmma.fence.sync.aligned;");
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;"
               : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
               : "l"(work.seed));
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  *values_of<float>(work) = sum.x;
}

}  // extern "C"
