// Other code under a name that probed.cu has too.
#include "../fake_cuda/work.hpp"

extern "C" __global__ void steady(fake::Work work) {
  double* values = reinterpret_cast<double*>(work.data) + threadIdx.x;
  values[0] = fma(values[0], values[32], values[64]);
}
