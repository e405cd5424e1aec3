"""Products of 2**31 FLOPs: one in each forward pass, and two in each backward one."""

import torch
from torch.cuda import nvtx

left, right = (torch.randn(1024, 1024, device="cuda", requires_grad=True) for _ in range(2))
for _ in range(40):
    with nvtx.range("step"):
        with nvtx.range("forward"):
            loss = (left @ right).sin().sum()
        with nvtx.range("backward"):
            loss.backward()
torch.cuda.synchronize()
