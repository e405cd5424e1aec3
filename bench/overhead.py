"""What flopstat costs and counts on GPT-2 training, beside an unprofiled run and bare activity tracing.

Needs a GPU and PyTorch. The true counts are those of tests/data/gpt2-launches.tsv.xz, recorded on an H100.
"""

import tempfile
from pathlib import Path

from forked import Script, bare_traced, prepare, profiled, run_alone
from runner import HERE, Profilers, Result, argument_parser, python

TRUE_FLOPS_PER_STEP = {"tensor_bf16": 1.3544e13, "fp32": 9.6e10}
# Before the capture.
WARM_UP_STEPS = {"eager": 0, "graph": 3}


def compare_training(
    profilers: Profilers, plain: Result, steps: int, mode: str, counters: str, live: bool
) -> None:
    command = python(HERE / "train_gpt.py", steps, mode)
    views = [[], ["--live"]] if live else []
    launched = [profilers.flopstat(command, "--counters", counters, *view) for view in views]
    ours = run_alone(profiled(["train_gpt.py", str(steps), mode], profilers, counters=counters))
    print(f"{mode}, --counters {counters}")
    totals = profilers.totals()
    before, after = plain.milliseconds("median"), ours.milliseconds("median")
    print(f"median step  {before:.2f} ms -> {after:.2f} ms  ({after / before:.4f} times)")
    if launched:
        before, after = (each.milliseconds("median") for each in launched)
        print(f"with --live  {before:.2f} ms -> {after:.2f} ms  ({after / before:.4f} times)")
    before, after = plain.milliseconds("total") / 1e3, ours.milliseconds("total") / 1e3
    print(f"all steps    {before:.2f} s -> {after:.2f} s  ({after - before:+.2f} s)")
    print(f"counted      {totals['counted_fraction']:.2%} of GPU time, in {totals['counting_seconds']:.2f} s")
    for precision, truth in TRUE_FLOPS_PER_STEP.items():
        counted = totals["flop"][precision] / (steps + WARM_UP_STEPS[mode])
        print(f"{precision:<12} {counted:.5g} FLOPs a step  ({counted / truth - 1:+.2%})")
    print(f"upper bound  {totals['seconds_with_probes'] / totals['gpu_seconds']:.2%} of GPU time")
    print(f"traced       {1 - totals['untraced_launches'] / totals['launches']:.0%} of launches")
    print(flush=True)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--modes", nargs="+", choices=WARM_UP_STEPS, default=["eager"])
    parser.add_argument("--counters", nargs="+", choices=["auto", "off"], default=["auto"])
    parser.add_argument("--live", action="store_true", help="also time a run with --live")
    parser.add_argument("--keep", type=Path, help="where to leave the last training profile")
    options = parser.parse_args()
    prepare(options.build)
    with tempfile.TemporaryDirectory() as scratch:
        # Fills the file cache, or the first timed run would pay for that.
        run_alone(Script(["train_gpt.py", "1"]))
        profilers = Profilers(options.build, options.keep or Path(scratch))
        for mode in options.modes * options.rounds:
            plain = run_alone(Script(["train_gpt.py", str(options.steps), mode]))
            traced = run_alone(bare_traced(["train_gpt.py", str(options.steps), mode], profilers))
            ratio = traced.milliseconds("median") / plain.milliseconds("median")
            print(f"{mode}, bare tracing: {ratio:.4f} times")
            for counters in options.counters:
                compare_training(profilers, plain, options.steps, mode, counters, options.live)


if __name__ == "__main__":
    main()
