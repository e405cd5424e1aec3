"""`torch_profiled.py SCRIPT ARGUMENT...` runs a script under torch.profiler, with GPU activity alone."""

import os
import runpy
import sys

import torch

sys.argv = sys.argv[1:]
torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]).start()
runpy.run_path(sys.argv[0], run_name="__main__")
sys.stdout.flush()
os._exit(0)  # stopping it would take minutes, to make a report that nobody reads
