"""A graph of one product of 2**37 FLOPs, replayed 20 times in one range and 60 times in another."""

import torch
from torch.cuda import nvtx

matrix = torch.ones(4096, 4096, device="cuda", dtype=torch.bfloat16)
with nvtx.range("warm-up"), torch.cuda.stream(torch.cuda.Stream()):
    matrix @ matrix
torch.cuda.synchronize()
graph = torch.cuda.CUDAGraph()
with nvtx.range("capture"), torch.cuda.graph(graph):
    matrix @ matrix
for _ in range(20):
    for name in ["few", "many", "many", "many"]:
        with nvtx.range(name):
            graph.replay()
torch.cuda.synchronize()
