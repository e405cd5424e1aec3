"""What flopstat costs and counts on GPT-2 training, beside an unprofiled run and bare activity tracing.

Needs a GPU and PyTorch. The true counts are those of tests/data/gpt2-launches.tsv.xz, recorded on an H100.
"""

import statistics
import tempfile
from pathlib import Path

from forked import Script, bare_traced, prepare, profiled, run_alone, run_in_turns
from runner import HERE, Profilers, Result, argument_parser, python

TRUE_FLOPS_PER_STEP = {"tensor_bf16": 1.3544e13, "fp32": 9.6e10}
# Before the capture.
WARM_UP_STEPS = {"eager": 0, "graph": 3}


def run_round(steps: int, mode: str, by_counters: dict[str, Profilers]) -> dict[str, Result]:
    words = ["train_gpt.py", str(steps), mode]
    scripts = {"unprofiled": Script(words)}
    for counters, profilers in by_counters.items():
        scripts[f"--counters {counters}"] = profiled(words, profilers, counters=counters)
    scripts["bare tracing"] = bare_traced(words, profilers)
    # In turns, the eager program would look host-bound, and flopstat would trace less of it.
    results = run_in_turns(list(scripts.values()), 5) if mode == "graph" else map(run_alone, scripts.values())
    return dict(zip(scripts, results, strict=True))


def show_counts(profilers: Profilers, steps: int) -> None:
    report = profilers.report()
    totals, steady = report["totals"], report["steady"]
    print(f"counted      {totals['counted_fraction']:.2%} of GPU time, in {totals['counting_seconds']:.2f} s")
    for precision, truth in TRUE_FLOPS_PER_STEP.items():
        counted = totals["flop"][precision] / steps
        print(f"{precision:<12} {counted:.5g} FLOPs a step  ({counted / truth - 1:+.2%})")
    print(f"upper bound  {totals['seconds_with_probes'] / totals['gpu_seconds']:.2%} of GPU time")
    print(f"traced       {1 - totals['untraced_launches'] / totals['launches']:.0%} of launches")
    print(f"reported     {steady['step_seconds'] * 1e3:.2f} ms a step, {steady['idle_fraction']:.1%} idle")


def compare(steps: int, mode: str, by_counters: dict[str, Profilers], rounds: int) -> None:
    results = []
    for _ in range(rounds):
        results.append(run_round(steps, mode, by_counters))
        medians = (f"{way} {each.milliseconds('median'):.2f} ms" for way, each in results[-1].items())
        print(f"{mode}: {', '.join(medians)}", flush=True)
    for way in list(results[0])[1:]:
        pairs = [(each[way], each["unprofiled"]) for each in results]
        ratios = [ours.milliseconds("median") / plain.milliseconds("median") for ours, plain in pairs]
        added = [(ours.milliseconds("total") - plain.milliseconds("total")) / 1e3 for ours, plain in pairs]
        print(f"\n{mode}, {way}")
        print(f"median step  {statistics.median(ratios):.4f} times ({min(ratios):.4f} to {max(ratios):.4f})")
        print(f"all steps    {statistics.median(added):+.2f} s ({min(added):+.2f} to {max(added):+.2f})")
        if profilers := by_counters.get(way.removeprefix("--counters ")):
            show_counts(profilers, steps + WARM_UP_STEPS[mode])
    print(flush=True)


def compare_live(steps: int, mode: str, counters: str, profilers: Profilers) -> None:
    command = python(HERE / "train_gpt.py", steps, mode)
    before, after = (
        profilers.flopstat(command, "--counters", counters, *view).milliseconds("median")
        for view in ([], ["--live"])
    )
    print(f"{mode}, --counters {counters}, with --live")
    print(f"median step  {before:.2f} ms -> {after:.2f} ms  ({after / before:.4f} times)")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--modes", nargs="+", choices=WARM_UP_STEPS, default=["eager"])
    parser.add_argument("--counters", nargs="+", choices=["auto", "off"], default=["auto"])
    parser.add_argument("--live", action="store_true", help="also time a run with --live")
    parser.add_argument("--keep", type=Path, help="where to leave the last profiles")
    options = parser.parse_args()
    prepare(options.build)
    with tempfile.TemporaryDirectory() as scratch:
        # Fills the file cache, or the first timed run would pay for that.
        run_alone(Script(["train_gpt.py", "1"]))
        for mode in options.modes:
            folder = (options.keep or Path(scratch)) / mode
            by_counters = {each: Profilers(options.build, folder / each) for each in options.counters}
            compare(options.steps, mode, by_counters, options.rounds)
            for counters in options.counters if options.live else []:
                compare_live(options.steps, mode, counters, Profilers(options.build, Path(scratch) / "live"))


if __name__ == "__main__":
    main()
