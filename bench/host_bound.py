"""What flopstat costs where the host sets the pace, beside bare activity tracing and torch.profiler.

Needs a GPU, PyTorch and transformers.
"""

import re
import statistics
import tempfile
from pathlib import Path

from forked import prepare, run_bare_traced, run_forked, run_profiled
from runner import Profilers, Result, argument_parser

PROGRAMS = {
    "train": ["llama.py", "train", "27"],
    "generate": ["llama.py", "generate"],
    "conv": ["train_conv.py", "500"],
    "gpt": ["train_gpt.py", "60"],  # for contrast: the GPU sets its pace
}
WAYS = ("bare tracing", "torch.profiler", "--counters off", "--trace all", "--stacks off", "flopstat")


def run_in(way: str, words: list[str], profilers: Profilers) -> Result:
    if way == "unprofiled":
        return run_forked(words)
    if way == "torch.profiler":
        return run_forked(["torch_profiled.py", *words])
    if way == "bare tracing":
        return run_bare_traced(words, profilers)
    option, _, value = way.removeprefix("--").partition(" ")
    return run_profiled(words, profilers, **({option: value} if value else {}))


def show_counts(profilers: Profilers, output: str) -> None:
    totals = profilers.totals()
    line = f"{'':<17} counted {totals['counted_fraction']:.2%} in {totals['counting_seconds']:.2f} s,"
    line += f" traced {1 - totals['untraced_launches'] / totals['launches']:.0%} of launches,"
    line += f" GPU time {totals['gpu_seconds']:.3f} +- {totals['seconds_error']:.3f} s"
    for truth in re.findall(r"linear (\d+)", output):
        line += f", useful FLOPs {totals['useful_flop']['tensor_bf16'] / int(truth) - 1:+.4%}"
    print(line, flush=True)


def compare(build: Path, folder: Path, words: list[str], ways: list[str], rounds: int) -> None:
    profilers = {way: Profilers(build, folder / way.strip("-")) for way in ("unprofiled", *ways)}
    results = [{way: run_in(way, words, each) for way, each in profilers.items()} for _ in range(rounds)]
    # A busy host only ever slows a round.
    fastest = min(each["unprofiled"].milliseconds("median") for each in results)
    for way in profilers:
        pairs = [(each[way], each["unprofiled"]) for each in results]
        ratios = [ours.milliseconds("median") / plain.milliseconds("median") for ours, plain in pairs]
        added = [(ours.milliseconds("total") - plain.milliseconds("total")) / 1e3 for ours, plain in pairs]
        steps = sorted(ours.milliseconds("median") for ours, _ in pairs)
        print(
            f"  {way:<15} median step {statistics.median(steps):.2f} ms ({steps[0]:.2f} to {steps[-1]:.2f}),"
            f" {statistics.median(ratios):.2f} times ({min(ratios):.2f} to {max(ratios):.2f}),"
            f" fastest round {steps[0] / fastest:.2f} times, all steps {statistics.median(added):+.2f} s",
            flush=True,
        )
        if profilers[way].profile.exists():
            show_counts(profilers[way], results[-1][way].output)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--programs", nargs="+", choices=list(PROGRAMS), default=list(PROGRAMS))
    parser.add_argument("--ways", nargs="+", choices=[way.strip("-") for way in WAYS])
    parser.add_argument("--keep", type=Path, help="where to leave the last profiles")
    options = parser.parse_args()
    ways = [way for way in WAYS if not options.ways or way.strip("-") in options.ways]
    prepare(options.build, "transformers.models.llama.modeling_llama")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.programs:
            print(name, flush=True)
            compare(
                options.build, (options.keep or Path(scratch)) / name, PROGRAMS[name], ways, options.rounds
            )


if __name__ == "__main__":
    main()
