"""What flopstat costs where the host sets the pace, beside bare activity tracing and torch.profiler.

Needs a GPU, PyTorch and transformers.
"""

import re
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from runner import HERE, Command, Profilers, Result, argument_parser, python, run

PROGRAMS = {
    "train": python(HERE / "llama.py", "train", 27),
    "generate": python(HERE / "llama.py", "generate"),
    "conv": python(HERE / "train_conv.py", 500),
}


def compare(profilers: Profilers, command: Command, rounds: int) -> None:
    ways: dict[str, Callable[[], Result]] = {
        "unprofiled": lambda: run(command),
        "bare tracing": lambda: profilers.bare_tracer(command),
        "torch.profiler": lambda: run(python(HERE / "torch_profiled.py", *command[1:])),
        "--counters off": lambda: profilers.flopstat(command, "--counters", "off"),
        "flopstat": lambda: profilers.flopstat(command),
    }
    results = [{name: way() for name, way in ways.items()} for _ in range(rounds)]
    for name in ways:
        pairs = [(each[name], each["unprofiled"]) for each in results]
        ratios = [ours.milliseconds("median") / plain.milliseconds("median") for ours, plain in pairs]
        added = [(ours.milliseconds("total") - plain.milliseconds("total")) / 1e3 for ours, plain in pairs]
        step = statistics.median(ours.milliseconds("median") for ours, _ in pairs)
        print(
            f"  {name:<15} median step {step:8.2f} ms,"
            f" {statistics.median(ratios):.2f} times ({min(ratios):.2f} to {max(ratios):.2f}),"
            f" all steps {statistics.median(added):+.2f} s"
        )
    totals = profilers.totals()
    print(f"  counted {totals['counted_fraction']:.1%} of GPU time, in {totals['counting_seconds']:.2f} s")
    for truth in re.findall(r"linear (\d+)", results[-1]["flopstat"].output):
        print(f"  useful FLOPs of the products: {totals['useful_flop']['tensor_bf16'] / int(truth) - 1:+.4%}")
    print(flush=True)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--programs", nargs="+", choices=list(PROGRAMS), default=list(PROGRAMS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # Fills the file cache, or the first timed run would pay for that.
        run(python(HERE / "llama.py", "train", 1))
        for name in options.programs:
            print(name)
            compare(Profilers(options.build, Path(scratch)), PROGRAMS[name], options.rounds)


if __name__ == "__main__":
    main()
