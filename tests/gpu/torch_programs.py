"""usage: torch_programs.py sizes|sizes_once|compiled|triton

Prints the BF16 FLOPs of its products, without padding.
"""

import sys

import torch
import triton
import triton.language as tl

WIDTH = 4096
ROWS = [256 * size for size in range(1, 31)]


def matrix(rows):
    return torch.ones(rows, WIDTH, device="cuda", dtype=torch.bfloat16)


def sizes():
    """Thirty graphs, each warmed up once, beside too much memory to replay."""
    ballast = torch.empty(int(0.87 * torch.cuda.mem_get_info()[0]), device="cuda", dtype=torch.uint8)
    weights, inputs, graphs = matrix(WIDTH), [matrix(rows) for rows in ROWS], []
    for x in inputs:
        with torch.cuda.stream(torch.cuda.Stream()):
            x @ weights
        torch.cuda.synchronize()
        graphs.append(torch.cuda.CUDAGraph())
        with torch.cuda.graph(graphs[-1]):
            x @ weights
    for graph in graphs * 100:
        graph.replay()
    torch.cuda.synchronize()
    del ballast
    return 101 * sum(len(x) for x in inputs)


def sizes_once():
    """The same products, with no graph and no ballast."""
    weights = matrix(WIDTH)
    return sum(len(matrix(rows) @ weights) for rows in ROWS)


def compiled():
    weights, x = matrix(WIDTH), matrix(WIDTH)
    layer = torch.compile(lambda x, weights: (x @ weights).relu(), mode="reduce-overhead")
    for _ in range(200):
        layer(x, weights)
    return 200 * WIDTH


@triton.jit
def product(a, b, c, size: tl.constexpr, tile: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, size, tile):
        inner = start + tl.arange(0, tile)
        total += tl.dot(
            tl.load(a + rows * size + inner[None, :]), tl.load(b + inner[:, None] * size + columns)
        )
    tl.store(c + rows * size + columns, total.to(tl.bfloat16))


def by_triton():
    a, c = matrix(WIDTH), matrix(WIDTH)
    for _ in range(40):
        product[WIDTH // 64, WIDTH // 64](a, a, c, WIDTH, 64)
    return 40 * WIDTH


rows = {"sizes": sizes, "sizes_once": sizes_once, "compiled": compiled, "triton": by_triton}[sys.argv[1]]()
torch.cuda.synchronize()
print("tensor_bf16", 2 * rows * WIDTH**2)
