// Kernels with a line table, for the fake driver. The tests find a line by the comment that ends it.
#include "../fake_cuda/work.hpp"

namespace {

template <class T>
__device__ volatile T& value_of(const fake::Work& work) {
  return reinterpret_cast<volatile T*>(work.data)[threadIdx.x];
}

template <class T>
__device__ void store(const fake::Work& work, T value) {
  value_of<T>(work) = value;
}

}  // namespace

// One FMA that the compiler can neither drop nor merge.
#define FMA(type) store(work, fma(value_of<type>(work), static_cast<type>(3), static_cast<type>(5)))
#define REPEAT(times) _Pragma("unroll 1") for (int turn = 0; turn < (times); ++turn)

extern "C" {

__global__ void one_block(fake::Work work) {
  FMA(float);                          // once
  FMA(float), FMA(float), FMA(float);  // thrice
  // </td></table><script>document.title='run'</script><img src=x> | `a` &lt;
  FMA(double);  // <b>"double" | `x`</b>
}

// The count of DFMA tells how often the tail ran.
__global__ void loop_and_tail(fake::Work work) {
  REPEAT(work.waits) FMA(float);  // loop
  FMA(double), FMA(float);        // tail
}

__global__ void two_loops(fake::Work work) {
  REPEAT(work.waits) FMA(float);     // first loop
  REPEAT(work.releases) FMA(float);  // second loop
}

// The count of DFMA only limits how often the middle one ran.
__global__ void three_loops(fake::Work work) {
  REPEAT(work.waits) FMA(float);                  // floats
  REPEAT(work.releases) FMA(float), FMA(double);  // both
  REPEAT(work.faults) FMA(double);                // doubles
}

__global__ void product(fake::Work work) {
  float4 sum{};
  asm volatile("wgmma.fence.sync.aligned;");  // fence
  FMA(float);                                 // between
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;"
               : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
               : "l"(work.seed));
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
  value_of<float>(work) = sum.x;
}

}  // extern "C"
