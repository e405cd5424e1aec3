"""A kernel that Numba compiles."""

import numpy
from numba import cuda

SIZE, LAUNCHES = 1 << 20, 30
numpy.row_stack = numpy.vstack  # Numba-CUDA still refers to it, and new NumPys lack it


@cuda.jit
def axpy(a, x, y):
    index = cuda.grid(1)
    y[index] += a * x[index]


x, y = (cuda.to_device(numpy.ones(SIZE, numpy.float32)) for _ in range(2))
for _ in range(LAUNCHES):
    axpy[SIZE // 256, 256](numpy.float32(2), x, y)
assert y.copy_to_host()[0] == 1 + 2 * LAUNCHES
print("fp32", 2 * SIZE * LAUNCHES)
