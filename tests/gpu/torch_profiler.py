"""usage: torch_profiler.py before|after

Uses torch.profiler twice, first before CUDA has started or after some products, and then on a schedule.
Prints what it recorded.
"""

import statistics
import sys

import torch
from torch.profiler import DeviceType, ProfilerActivity, profile, schedule

SIZE, PRODUCTS = 4096, 20
ACTIVITIES = [ProfilerActivity.CPU, ProfilerActivity.CUDA]
made = 0


def products():
    global made
    x = torch.ones(SIZE, SIZE, device="cuda", dtype=torch.bfloat16)
    for _ in range(PRODUCTS):
        assert (x @ x).mul(2)[0, 0].item() == 2 * SIZE
    made += PRODUCTS


def say(label, profiler):
    on_gpu = [event for event in profiler.events() if event.device_type == DeviceType.CUDA]
    calls = [event for event in profiler.events() if event.name == "aten::mm"]
    reads = [event for event in profiler.events() if event.name == "aten::item"]
    kernels = sorted(
        (each.time_range for each in on_gpu if "nvjet" in each.name), key=lambda span: span.start
    )
    print(f"{label}_gpu_events", len(on_gpu))
    print(f"{label}_product_us", statistics.median(call.device_time_total for call in calls))
    in_order = (
        call.time_range.start < kernel.start < kernel.end < read.time_range.end
        for call, kernel, read in zip(calls, kernels, reads, strict=True)
    )
    print(f"{label}_in_order", sum(in_order))


if sys.argv[1] == "after":
    products()
with profile(activities=ACTIVITIES) as first:
    products()
say("first", first)
products()
with profile(activities=ACTIVITIES, schedule=schedule(wait=1, warmup=1, active=2, repeat=1)) as second:
    for _ in range(5):
        products()
        second.step()
say("second", second)
print("products", made)
