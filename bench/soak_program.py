"""Prints each case's name and the hashes that its outputs have had."""

import argparse
import fcntl
import hashlib
import importlib
import os
from typing import Any

import numpy as np
import soak_compiled
import soak_operators
import torch

SLOW_IMPORTS = {"inductor": "torch._inductor.compile_fx", "cupy": "cupy", "xla": "jax"}


def as_bytes(output: Any) -> bytes:
    if isinstance(output, (list, tuple)):
        return b"".join(map(as_bytes, output))
    if isinstance(output, torch.Tensor):
        return bytes(output.cpu().contiguous().flatten().view(torch.uint8).numpy())
    return bytes(np.asarray(output.get() if hasattr(output, "get") else output).tobytes())


def run_cases(part: str, repeats: int) -> None:
    torch.manual_seed(0)
    cases = (
        soak_operators.cases(getattr(torch, part)) if hasattr(torch, part) else getattr(soak_compiled, part)()
    )
    for name, case in cases:
        try:
            outputs = [case() for _ in range(repeats)]
        except (RuntimeError, TypeError) as error:
            # Not every operator takes every type. A fault on the GPU stays, and ends the program here.
            torch.cuda.synchronize()
            print(name, type(error).__name__, sep="\t")
            continue
        print(name, *sorted({hashlib.sha256(as_bytes(output)).hexdigest() for output in outputs}), sep="\t")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repeats", type=int)
    parser.add_argument("parts", nargs="+")
    parser.add_argument("--turns", help="a file to lock until the exit, since only one process can count")
    options = parser.parse_args()
    torch.set_num_threads(1)
    if options.turns:
        for part in set(options.parts) & set(SLOW_IMPORTS):
            importlib.import_module(SLOW_IMPORTS[part])
        fcntl.flock(os.open(options.turns, os.O_CREAT | os.O_WRONLY), fcntl.LOCK_EX)
    for part in options.parts:
        run_cases(part, options.repeats)


if __name__ == "__main__":
    main()
