"""Kernels that use tensor cores or are compiled at run time: attention, Triton, Inductor, CuPy and XLA."""

import itertools
from collections.abc import Iterator
from functools import partial

import torch
import triton
import triton.language as tl
from soak_operators import Case, values, with_gradients
from torch.nn.attention import SDPBackend, sdpa_kernel

SIZE = 1024


def attend(backend: SDPBackend, causal: bool, *inputs: torch.Tensor) -> torch.Tensor:
    with sdpa_kernel(backend):
        return torch.nn.functional.scaled_dot_product_attention(*inputs, is_causal=causal)


def attention() -> Iterator[Case]:
    backends = (SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION)
    types = (torch.float16, torch.bfloat16)
    for backend, dtype, width, causal in itertools.product(backends, types, (32, 64, 128), (False, True)):
        # With one block of keys, no sum depends on the order of atomics.
        inputs = [values(8, 32, 64, width, dtype=dtype) for _ in range(3)]
        function = partial(attend, backend, causal)
        yield f"{backend.name} {dtype} {width} {causal}", partial(with_gradients, function, *inputs)


@triton.jit  # type: ignore[untyped-decorator]
def product(
    a: torch.Tensor,
    b: torch.Tensor,
    c: torch.Tensor,
    size: tl.constexpr,
    tile: tl.constexpr,
    specialise: tl.constexpr,
) -> None:
    """Its operands come by the tensor memory accelerator."""
    left = tl.make_tensor_descriptor(a, [size, size], [size, 1], [128, 64])
    right = tl.make_tensor_descriptor(b, [size, size], [size, 1], [tile, 64])
    out = tl.make_tensor_descriptor(c, [size, size], [size, 1], [128, tile])
    row, column = tl.program_id(0) * 128, tl.program_id(1) * tile
    total = tl.zeros((128, tile), tl.float32)
    for start in tl.range(0, size, 64, warp_specialize=specialise):
        total = tl.dot(left.load([row, start]), right.load([column, start]).T, total)
    out.store([row, column], total.to(tl.float16))


def multiply(a: torch.Tensor, tile: int, specialise: bool, cluster: int) -> torch.Tensor:
    c = torch.empty(SIZE, SIZE, device="cuda", dtype=torch.float16)
    product[SIZE // 128, SIZE // tile](a, a, c, SIZE, tile, specialise, num_ctas=cluster, num_stages=2)
    return c


def products() -> Iterator[Case]:
    triton.set_allocator(lambda size, *_: torch.empty(size, device="cuda", dtype=torch.int8))
    for dtype in (torch.float16, torch.bfloat16, torch.float8_e4m3fn):
        a = values(SIZE, SIZE, dtype=dtype)
        for tile, (specialise, cluster) in itertools.product((128, 256), ((False, 1), (True, 1), (False, 2))):
            yield (
                f"product {dtype} {tile} {specialise} {cluster}",
                partial(multiply, a, tile, specialise, cluster),
            )


def block(x: torch.Tensor) -> torch.Tensor:
    normed = torch.nn.functional.layer_norm(x, x.shape[-1:])
    return torch.softmax(torch.nn.functional.gelu(normed) / (1 + x.abs().sum(0)), -1).cumsum(-1)


def gate(x: torch.Tensor) -> torch.Tensor:
    left, right = torch.nn.functional.rms_norm(x, x.shape[-1:]).chunk(2, -1)
    return torch.logsumexp(torch.nn.functional.silu(left) * right.sin(), 0)


def inductor() -> Iterator[Case]:
    for function, dtype in ((block, torch.bfloat16), (block, torch.float32), (gate, torch.float16)):
        compiled, x = torch.compile(function, dynamic=False), values(300, 700, dtype=dtype)
        yield f"{function.__name__} {dtype}", partial(with_gradients, compiled, x)


def cupy() -> Iterator[Case]:
    import cupy

    names = ("exp", "sin", "sqrt", "tanh", "square", "log1p", "arctan", "reciprocal", "sum", "cumsum")
    for dtype, name in itertools.product("efdF", names):
        numbers = torch.rand(50_000)
        # CUB's scans add in an order that depends on timing. Small whole numbers have exact sums in any.
        x = cupy.asarray((numbers < 0.02 if name == "cumsum" else numbers).numpy().astype(dtype))
        yield f"cupy {name} {dtype}", partial(getattr(cupy, name), x)


def xla() -> Iterator[Case]:
    """Its autotuner launches many more kernels than it keeps, and may keep others each time."""
    import jax

    layer = jax.jit(lambda x: jax.nn.softmax(jax.nn.gelu(x @ x.T) @ x))
    for dtype, size in itertools.product(("bfloat16", "float32"), (256, 1024)):
        # Small whole numbers have exact sums in any order.
        x = jax.device_put(torch.eye(size).numpy().astype(jax.numpy.dtype(dtype)))
        yield f"xla {dtype} {size}", partial(layer, x)
