"""usage: soak_program.py PART REPEATS. Prints each case's name and the hashes that its outputs have had."""

import hashlib
import sys
from typing import Any

import numpy as np
import soak_compiled
import soak_operators
import torch


def as_bytes(output: Any) -> bytes:
    if isinstance(output, (list, tuple)):
        return b"".join(map(as_bytes, output))
    if isinstance(output, torch.Tensor):
        return bytes(output.cpu().contiguous().flatten().view(torch.uint8).numpy())
    return bytes(np.asarray(output.get() if hasattr(output, "get") else output).tobytes())


def main() -> None:
    part, repeats = sys.argv[1], int(sys.argv[2])
    torch.manual_seed(0)
    torch.set_num_threads(1)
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


if __name__ == "__main__":
    main()
