"""usage: other_profilers.py torch|jax before|after

Runs BF16 products under the framework's own profiler, which starts before CUDA does or after some products.
Prints their number and FLOPs.
"""

import sys
import tempfile

SIZE, PRODUCTS = 2048, 40


def with_torch():
    import torch

    def products():
        x = torch.ones(SIZE, SIZE, device="cuda", dtype=torch.bfloat16)
        return [(x @ x)[0, 0].item() for _ in range(PRODUCTS)]

    return products, lambda: torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA])


def with_jax():
    import jax

    def products():
        x = jax.numpy.ones((SIZE, SIZE), jax.numpy.bfloat16)
        return [float((x @ x)[0, 0]) for _ in range(PRODUCTS)]

    return products, lambda: jax.profiler.trace(tempfile.mkdtemp(dir="."))


products, profiler = {"torch": with_torch, "jax": with_jax}[sys.argv[1]]()
results = products() if sys.argv[2] == "after" else []
with profiler():
    results += products()
results += products()
assert set(results) == {SIZE}
print("products", len(results))
print("tensor_bf16", 2 * SIZE**3 * len(results))
