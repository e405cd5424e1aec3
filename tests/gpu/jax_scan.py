"""A loop of products, which XLA runs as a graph with no warm-up."""

import jax
import jax.numpy as jnp

SIZE, PRODUCTS = 2048, 1000
x = jnp.eye(SIZE, dtype=jnp.bfloat16)
result, _ = jax.lax.scan(lambda carried, _: (jnp.tanh(carried @ x), None), x, length=PRODUCTS)
result.block_until_ready()
print("tensor_bf16", 2 * SIZE**3 * PRODUCTS)
