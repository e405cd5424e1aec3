"""usage: triton_lines.py [CUBIN]

Runs an attention kernel, and prints the BF16 FLOPs of each tl.dot by its line. With a path, it needs no GPU,
and only writes the kernel's code for sm_90 there.
"""

import sys
from pathlib import Path

import triton
import triton.language as tl

TOKENS, LAUNCHES = 2048, 20
SIZES = {"tile": 128, "key_width": 64, "value_width": 128}


@triton.jit
def attend(q, k, v, out, tokens, tile: tl.constexpr, key_width: tl.constexpr, value_width: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    inner, columns = tl.arange(0, key_width), tl.arange(0, value_width)[None, :]
    queries = tl.load(q + rows * key_width + inner[None, :])
    norm = tl.zeros((tile,), tl.float32)
    total = tl.zeros((tile, value_width), tl.float32)
    for start in range(0, tokens, tile):
        others = start + tl.arange(0, tile)
        keys = tl.load(k + others[None, :] * key_width + inner[:, None])
        values = tl.load(v + others[:, None] * value_width + columns)
        weights = tl.exp(tl.dot(queries, keys))
        norm += tl.sum(weights, 1)
        total = tl.dot(weights.to(tl.bfloat16), values, total)
    tl.store(out + rows * value_width + columns, (total / norm[:, None]).to(tl.bfloat16))


def compile_only(cubin):
    from triton.backends.compiler import GPUTarget

    types = dict.fromkeys(["q", "k", "v", "out"], "*bf16") | {"tokens": "i32"}
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(types))}
    source = triton.compiler.ASTSource(attend, types | dict.fromkeys(SIZES, "constexpr"), SIZES, aligned)
    cubin.write_bytes(triton.compile(source, GPUTarget("cuda", 90, 32), {"num_warps": 8}).asm["cubin"])


def run():
    import torch

    widths = [SIZES["key_width"]] * 2 + [SIZES["value_width"]] * 2
    tensors = [torch.zeros(TOKENS, width, device="cuda", dtype=torch.bfloat16) for width in widths]
    for _ in range(LAUNCHES):
        attend[(TOKENS // SIZES["tile"],)](*tensors, TOKENS, **SIZES, num_warps=8)
    torch.cuda.synchronize()


if len(sys.argv) > 1:
    compile_only(Path(sys.argv[1]))
else:
    run()
lines = enumerate(Path(__file__).read_text().splitlines(), 1)
dots = [number for number, text in lines if text.startswith(" " * 8) and "tl.dot(" in text]
for number, width in zip(dots, ["key_width", "value_width"], strict=True):
    print(f"triton_lines.py:{number}", 2 * LAUNCHES * TOKENS**2 * SIZES[width])
