// A call by pointer, in a module of its own since it affects the other kernels there.
#include "pieces.cuh"

namespace {
__device__ float halved(float value) { return value * 0.5F; }
__device__ float squared(float value) { return value * value; }
}  // namespace

// NOLINTNEXTLINE(misc-use-internal-linkage): so that the compiler cannot know its contents
__device__ float (*steps[2])(float) = {halved, squared};

KERNEL(calls_by_pointer)(float* out) { *out = steps[threadIdx.x](*out + 1.0F); }
