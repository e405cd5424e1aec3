"""Times a training loop, and prints it as the benchmarks read it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Called before each step, outside its time.
before_step: list[Callable[[], None]] = []


@contextmanager
def timed_step(times: list[float]) -> Iterator[None]:
    """Adds its milliseconds to `times`."""
    for hook in before_step:
        hook()
    start = time.perf_counter()
    yield
    times.append((time.perf_counter() - start) * 1e3)


def time_steps(label: str, steps: int, step: Callable[[], float]) -> None:
    """`step` waits for the GPU, and returns the loss."""
    times: list[float] = []
    for _ in range(steps):
        with timed_step(times):
            loss = step()
    first = " ".join(f"{t:.0f}" for t in times[:4])
    median = sorted(times)[len(times) // 2]
    print(f"{label}: first ms {first} | median {median:.2f} | total {sum(times):.0f} | loss {loss:.4f}")
