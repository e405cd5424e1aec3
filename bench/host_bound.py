"""What flopstat costs where the host sets the pace, beside bare activity tracing and torch.profiler.

Needs a GPU, PyTorch and transformers.
"""

import re
import statistics
import tempfile
from pathlib import Path

from forked import Script, bare_traced, prepare, profiled, run_alone, run_in_turns
from runner import Profilers, Result, argument_parser

# With the steps that take about a quarter of a second.
PROGRAMS = {
    "train": (["llama.py", "train", "27"], 2),
    "generate": (["llama.py", "generate"], 1),
    "conv": (["train_conv.py", "500"], 25),
}
WAYS = (
    "callbacks",
    "bare tracing",
    "torch.profiler",
    "--counters off",
    "--trace all",
    "--stacks off",
    "flopstat",
)


def script_for(way: str, words: list[str], profilers: Profilers) -> Script:
    if way == "unprofiled":
        return Script(words)
    if way == "torch.profiler":
        return Script(["torch_profiled.py", *words])
    if way == "bare tracing":
        return bare_traced(words, profilers)
    if way == "callbacks":
        return bare_traced(words, profilers, BARE_TRACER_STOPS="1")
    option, _, value = way.removeprefix("--").partition(" ")
    return profiled(words, profilers, **({option: value} if value else {}))


def run_round(name: str, profilers: dict[str, Profilers], in_turns: bool) -> dict[str, Result]:
    words, steps_a_turn = PROGRAMS[name]
    scripts = [script_for(way, words, each) for way, each in profilers.items()]
    results = run_in_turns(scripts, steps_a_turn) if in_turns else map(run_alone, scripts)
    return dict(zip(profilers, results, strict=True))


def show_counts(profilers: Profilers, output: str) -> None:
    totals = profilers.totals()
    line = f"{'':<17} counted {totals['counted_fraction']:.2%} in {totals['counting_seconds']:.2f} s,"
    line += f" traced {1 - totals['untraced_launches'] / totals['launches']:.0%} of launches,"
    line += f" GPU time {totals['gpu_seconds']:.3f} +- {totals['seconds_error']:.3f} s"
    for truth in re.findall(r"linear (\d+)", output):
        line += f", useful FLOPs {totals['useful_flop']['tensor_bf16'] / int(truth) - 1:+.4%}"
    print(line, flush=True)


def compare(build: Path, folder: Path, name: str, ways: list[str], rounds: int, in_turns: bool) -> None:
    profilers = {way: Profilers(build, folder / way.strip("-")) for way in ("unprofiled", *ways)}
    results = [run_round(name, profilers, in_turns) for _ in range(rounds)]
    # A busy host only ever slows a round.
    fastest = min(each["unprofiled"].milliseconds("median") for each in results)
    for way in profilers:
        pairs = [(each[way], each["unprofiled"]) for each in results]
        ratios = [ours.milliseconds("median") / plain.milliseconds("median") for ours, plain in pairs]
        added = [(ours.milliseconds("total") - plain.milliseconds("total")) / 1e3 for ours, plain in pairs]
        steps = sorted(ours.milliseconds("median") for ours, _ in pairs)
        print(
            f"  {way:<15} median step {statistics.median(steps):.2f} ms ({steps[0]:.2f} to {steps[-1]:.2f}),"
            f" {statistics.median(ratios):.3f} times ({min(ratios):.3f} to {max(ratios):.3f}),"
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
    parser.add_argument("--turns", action="store_true", help="alternate within each round too")
    parser.add_argument("--keep", type=Path, help="where to leave the last profiles")
    options = parser.parse_args()
    ways = [way for way in WAYS if not options.ways or way.strip("-") in options.ways]
    prepare(options.build, "transformers.models.llama.modeling_llama")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.programs:
            print(name, flush=True)
            folder = (options.keep or Path(scratch)) / name
            compare(options.build, folder, name, ways, options.rounds, options.turns)


if __name__ == "__main__":
    main()
