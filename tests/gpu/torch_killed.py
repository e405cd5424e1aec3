"""usage: torch_killed.py SECONDS

Queues long products and a first sum, whose module has yet to be loaded. It is killed that long after.
"""

import os
import subprocess
import sys

import torch

a = torch.randn(8192, 8192, device="cuda")
b = a @ a
torch.cuda.synchronize()
# From outside, since sum() may keep the interpreter's lock.
subprocess.Popen(["sh", "-c", 'sleep "$0"; kill -9 "$1"', sys.argv[1], str(os.getpid())])
for _ in range(500):
    b = a @ a
b.sum()
torch.cuda.synchronize()
