// Kernels for -rdc=true, whose functions and variables the linker and the driver fill in.
// tests/gpu/linked_main.cu runs them.
#include "linked.cuh"

static __device__ double own[2] = {7, 11};  // NOLINT(misc-use-anonymous-namespace)

// Each thread has one value.
#define KERNEL(name, body)                                                      \
  extern "C" __global__ void name(double* values, [[maybe_unused]] int count) { \
    const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);  \
    double& value = values[index];                                              \
    body;                                                                       \
  }

KERNEL(calls_nothing, value = fma(value, 0.5, 1.0))
// The slow paths of these are functions too. Some threads take them.
KERNEL(divides,
       value = sqrt(1 / (index % 5 == 0 ? 0x1p-1060 * value : value)) + sin(value * (index % 3 * 1e12)))
KERNEL(calls_a_loop, value = iterated(value, index % count) + 1)
KERNEL(only_its_callee_counts, if (index % 7 == 0) return; value = iterated(value, count))
KERNEL(only_it_counts, value *= twice(index % 2))
KERNEL(neither_counts, value = values[twice(0) + index])
KERNEL(recurses, value = recursive(value, index % 5))
KERNEL(reads_variables, value = from_variables(index) + offset + own[index % 2];
       own[index % 2] = own[index % 2])
KERNEL(passes_a_constant, value *= at(weights, index % 4))
KERNEL(loops_on_a_result, for (int step = twice(count); step > 0; --step) value = fma(value, 0.5, 1.0))
KERNEL(shares_memory, value = neighbours(value))
KERNEL(leaves_in_a_callee, store_or_leave(&value, index % 3 == 0); value += 1)
KERNEL(may_print, value = checked(value))
KERNEL(switches, value = chosen(value, index % 9))
