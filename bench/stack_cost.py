"""What reading a launch's stack costs the host, beside Python's own traceback module.

It launches on the fake GPU of the tests, so it needs no real one. Each figure is the CPU time of the
launching thread, for a launch.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from runner import HERE, Command, Profilers, argument_parser

PROGRAM = """
import sys, time, traceback
from fake_gpu import launch

def at_depth(depth, work):
    return at_depth(depth - 1, work) if depth > 0 else work()

def burst():
    start = time.thread_time()
    for _ in range(5000):
        launch(1, 5)
        if walks:
            list(traceback.walk_stack(None))
    return (time.thread_time() - start) / 5000 * 1e6

walks = sys.argv[2] == "traceback"
times = []
for _ in range(40):
    times.append(at_depth(int(sys.argv[1]) - 3, burst))
    time.sleep(0.03)
print(min(times[20:]))
"""
WAYS = {
    "sampled": ("plain", ["--trace", "auto"]),
    "every launch": ("plain", ["--trace", "all"]),
    "traceback": ("traceback", ["--trace", "all", "--stacks", "off"]),
}


def microseconds(profilers: Profilers, depth: int, mode: str, options: list[str]) -> float:
    variables = [
        f"FAKES={profilers.build.resolve()}/tests/fake",
        f"PYTHONPATH={HERE.parent}/tests/integration",
    ]
    command: Command = ["env", *variables, sys.executable, "-c", PROGRAM, str(depth), mode]
    return float(profilers.flopstat(command, "--counters", "off", *options).output)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--depth", type=int, default=40, help="Python frames (default: 40)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        profilers = Profilers(options.build, Path(scratch))
        for way, (mode, settings) in WAYS.items():
            added = [
                microseconds(profilers, options.depth, mode, settings)
                - microseconds(profilers, options.depth, "plain", [*settings[:2], "--stacks", "off"])
                for _ in range(options.rounds)
            ]
            print(
                f"{way:<13}{statistics.median(added):+.3f} us ({min(added):+.3f} to {max(added):+.3f})",
                flush=True,
            )


if __name__ == "__main__":
    main()
