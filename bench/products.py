"""Phases of matrix products: `bf16:3000` is that many, and `bf16:1000:0.5` is at half duty.

Prints the Unix time of the start and of each batch's end, with its phase and the FLOPs so far on paper.
"""

import sys
import time

import torch

SIZE, BATCH = 8192, 10
TYPES = {"bf16": torch.bfloat16, "fp32": torch.float32, "fp64": torch.float64}


def main() -> None:
    phases = [phase.split(":") for phase in sys.argv[1:]]
    # Ones keep the GPU under its power limit, so that half the duty is half the rate.
    matrices = {name: torch.ones(SIZE, SIZE, dtype=TYPES[name], device="cuda") for name, *_ in phases}
    origin = torch.cuda.Event(enable_timing=True)
    torch.cuda.synchronize()
    origin.record()
    started, ends = time.time(), []
    for phase, (name, products, *duty) in enumerate(phases):
        for _ in range(int(products) // BATCH):
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            began = time.perf_counter()
            start.record()
            for _ in range(BATCH):
                matrices[name] @ matrices[name]
            end.record()
            ends.append((phase, end))
            if duty:
                end.synchronize()
                while time.perf_counter() - began < start.elapsed_time(end) / 1e3 / float(duty[0]):
                    pass
        torch.cuda.synchronize()
    for batches, (phase, end) in enumerate([(0, origin), *ends]):
        print(started + origin.elapsed_time(end) / 1e3, phase, batches * BATCH * 2 * SIZE**3)


if __name__ == "__main__":
    main()
