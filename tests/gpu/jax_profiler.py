"""usage: jax_profiler.py before|after

Runs BF16 products under JAX's profiler, which starts before CUDA does or after some products.
Prints their number and FLOPs.
"""

import sys
import tempfile

import jax

SIZE, PRODUCTS = 2048, 40


def products():
    x = jax.numpy.ones((SIZE, SIZE), jax.numpy.bfloat16)
    return [float((x @ x)[0, 0]) for _ in range(PRODUCTS)]


results = products() if sys.argv[1] == "after" else []
with jax.profiler.trace(tempfile.mkdtemp(dir=".")):
    results += products()
results += products()
assert set(results) == {SIZE}
print("products", len(results))
print("tensor_bf16", 2 * SIZE**3 * len(results))
