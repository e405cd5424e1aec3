"""What flopstat adds to an empty launch, beside bare activity tracing, and how its memory and profile grow.

Needs a GPU.
"""

import statistics
import tempfile
from pathlib import Path

from runner import Command, Profilers, Result, argument_parser, run

GROWTH: dict[str, tuple[float, ...]] = {  # millions of launches
    "same": (1, 10),
    "changing": (1, 10),
    "sizes": (0.004, 0.4, 1),  # a quarter as many sizes
    "graph": (1, 5, 30),
    "same+persistent": (2, 4),
    "graph+persistent": (2, 8),
}


def microseconds(result: Result) -> float:
    return float(result.output.split()[0])


def compare_launches(profilers: Profilers, rounds: int) -> None:
    command: Command = [profilers.program("launch_rate"), "2000000"]
    results = [
        (run(command), profilers.bare_tracer(command), profilers.flopstat(command)) for _ in range(rounds)
    ]
    plain, traced, profiled = (
        statistics.median(map(microseconds, each)) for each in zip(*results, strict=True)
    )
    print(f"a launch: {plain:.2f} us, {traced:.2f} us traced, {profiled:.2f} us with flopstat", end="")
    print(f" ({profiled / traced:.3f} times traced)", flush=True)


def show_growth(profilers: Profilers, mode: str) -> None:
    for millions in GROWTH[mode]:
        command: Command = [profilers.program("launch_rate"), str(round(millions * 10**6)), *mode.split("+")]
        traced = profilers.bare_tracer(command).output.split()[1]
        _, resident, on_gpu = profilers.flopstat(command).output.split()
        size, untimed = profilers.process_file().stat().st_size / 1024, profilers.totals()["untimed_launches"]
        print(f"{mode:<16} {millions:>5} million: {resident} MiB resident ({traced} traced),", end="")
        print(f" {on_gpu} MiB on the GPU, profile {size:.0f} KiB, {untimed} launches untimed", flush=True)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--growth", nargs="*", choices=list(GROWTH), default=list(GROWTH))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        profilers = Profilers(options.build, Path(scratch))
        if options.rounds > 0:
            compare_launches(profilers, options.rounds)
        for mode in options.growth:
            show_growth(profilers, mode)


if __name__ == "__main__":
    main()
