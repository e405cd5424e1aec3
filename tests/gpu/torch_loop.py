"""A training loop as people write it: a loader with workers, autocast, and DDP or compiled blocks.

usage: torch_loop.py ddp|compiled|graphed
It prints each block's FLOPs on paper.
"""

import sys
from itertools import pairwise

import torch
from torch import distributed, nn
from torch.utils.data import DataLoader, TensorDataset

BATCH, STEPS, WIDTHS = 512, 40, (256, 1024, 4096, 512)


class Block(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, outputs) / inputs)

    def forward(self, x):
        return torch.tanh(x @ self.weight)


names = ("first", "second", "third")
model = nn.Sequential()
for name, (inputs, outputs) in zip(names, pairwise(WIDTHS), strict=True):
    model.add_module(name, Block(inputs, outputs).cuda())
    products = 2 if name == "first" else 3  # the data needs no gradient
    print(name, STEPS * products * 2 * BATCH * inputs * outputs)
if sys.argv[1] == "ddp":
    distributed.init_process_group("nccl", store=distributed.HashStore(), rank=0, world_size=1)
    model = nn.parallel.DistributedDataParallel(model)
else:
    for block in model:
        block.compile(dynamic=False, mode="reduce-overhead" if sys.argv[1] == "graphed" else None)
optimizer = torch.optim.SGD(model.parameters(), 1e-2)
data = TensorDataset(torch.randn(BATCH * STEPS, WIDTHS[0]))
for (batch,) in DataLoader(data, BATCH, num_workers=2, pin_memory=True):
    torch.compiler.cudagraph_mark_step_begin()
    with torch.autocast("cuda", torch.bfloat16):
        loss = model(batch.cuda(non_blocking=True)).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
if distributed.is_initialized():
    distributed.destroy_process_group()
