"""Phases of matrix products: `bf16:3000` is that many, and `bf16:1000:0.5` is at half duty.

Prints the Unix time of the start and of each batch's end, with its phase and the FLOPs so far on paper.
"""

import sys
import time

import torch

SIZE = 8192
BATCHES = {"bf16": 10, "fp32": 1, "fp64": 1}  # products in about 20 ms
TYPES = {"bf16": torch.bfloat16, "fp32": torch.float32, "fp64": torch.float64}


def main() -> None:
    phases = [phase.split(":") for phase in sys.argv[1:]]
    matrices = {name: torch.ones(SIZE, SIZE, dtype=TYPES[name], device="cuda") for name, *_ in phases}
    origin = torch.cuda.Event(enable_timing=True)
    torch.cuda.synchronize()
    origin.record()
    started, done = time.time(), 0
    ends = [(0, origin, done)]
    for phase, (name, products, *duty) in enumerate(phases):
        for _ in range(int(products) // BATCHES[name]):
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            began = time.perf_counter()
            start.record()
            for _ in range(BATCHES[name]):
                matrices[name] @ matrices[name]
            end.record()
            done += BATCHES[name] * 2 * SIZE**3
            ends.append((phase, end, done))
            if duty:
                end.synchronize()
                while time.perf_counter() - began < start.elapsed_time(end) / 1e3 / float(duty[0]):
                    pass
        torch.cuda.synchronize()
    for phase, end, flops in ends:
        print(started + origin.elapsed_time(end) / 1e3, phase, flops)


if __name__ == "__main__":
    main()
