"""flopstat's error and cost beside Nsight Compute's, with the same metrics and the clocks left alone.

Needs a GPU, ncu, PyTorch and JAX. ncu counts the short programs whole. It is too slow for a training run, so
its cost there is that of some launches from the middle, times the launches in a step; and the truth there is
flopstat's own --count exact on a few steps without graphs.
"""

import functools
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runner import HERE, Command, Profilers, argument_parser, python, run

# Autotuning runs other kernels each time, and so has no one true count. Untuned, only cuBLAS is fast.
XLA_FLAGS = "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false"
WITHOUT_GRAPHS: Command = ["env", f"XLA_FLAGS={XLA_FLAGS} --xla_gpu_enable_command_buffer="]
FEW_LAUNCHES, MORE_LAUNCHES = 2, 32


@dataclass
class Training:
    script: str
    precision: str
    arguments: tuple[str, ...] = ()
    warm_up_steps: int = 0

    def command(self, steps: int) -> Command:
        return python(HERE / self.script, steps, *self.arguments)


TRAINING = {
    "gpt": Training("train_gpt.py", "tensor_bf16"),
    "gpt-graph": Training("train_gpt.py", "tensor_bf16", ("graph",), warm_up_steps=3),
    "conv": Training("train_conv.py", "tensor_fp16"),
    "jax": Training("train_jax.py", "tensor_bf16"),
}


def show(name: str, text: str) -> None:
    print(f"  {name:<14} {text}", flush=True)


def show_error(name: str, count: float | None, truth: float, source: str) -> None:
    found = "unknown" if count is None else f"{count:.6g} ({count / truth - 1:+.3%})"
    show(name, f"{found}, {source} {truth:.6g}")


def coverage(totals: Any) -> str:
    return f"{totals['counted_fraction']:.2%} of the time, tensor FLOPs {totals['bases']['tensor']}"


def compare_whole(profilers: Profilers, command: Command) -> None:
    profilers.flopstat(command)  # caches the peaks
    profiled = profilers.flopstat(command)
    totals = profilers.totals()
    peer, truth = profilers.ncu(command)
    show("whole run", f"flopstat {profiled.seconds:.2f} s, ncu {peer.seconds:.2f} s")
    show("ncu/flopstat", f"{peer.seconds / profiled.seconds:.1f} times")
    show("counted", coverage(totals))
    counts = totals["instructions"] | totals["flop"] | totals["op"]
    for counter, count in truth.items():
        if count > 0 and counter in counts:
            show_error(counter, counts[counter], count, "ncu")


@functools.cache
def count_exactly(build: Path, folder: Path, script: str, steps: int) -> Any:
    profilers = Profilers(build, folder / f"exact-{script}")
    profilers.flopstat([*WITHOUT_GRAPHS, *python(HERE / script, steps)], "--count", "exact")
    return profilers.report()


def show_errors(sampled: Any, exact: Any, precision: str, scale: float) -> None:
    truth = exact["totals"]
    show("--count exact", f"{coverage(truth)}, in {sum(truth['counting_run_seconds']):.0f} s")
    show_error(precision, sampled["totals"]["flop"][precision], scale * truth["flop"][precision], "exact")
    truths = {kernel["symbol"]: kernel["flop"][precision] for kernel in exact["kernels"]}
    for rank, kernel in enumerate(sampled["kernels"][:10], 1):
        count, true_count = kernel["flop"][precision], truths.get(kernel["symbol"])
        if true_count:
            show_error(f"kernel {rank}", count, scale * true_count, "exact")
        elif count != true_count:
            show(f"kernel {rank}", f"{count}, exact {true_count}")


def ncu_milliseconds_a_launch(profilers: Profilers, command: Command, skip: int) -> float:
    (few, counted_few), (more, counted_more) = (
        profilers.ncu(command, "--launch-skip", str(skip), "-c", str(launches))
        for launches in (FEW_LAUNCHES, MORE_LAUNCHES)
    )
    return 1e3 * (more.seconds - few.seconds) / (counted_more["launches"] - counted_few["launches"])


def compare_training(
    profilers: Profilers, training: Training, steps: int, exact_steps: int, with_ncu: bool
) -> None:
    plain = run(training.command(steps)).milliseconds("median")
    profiled = profilers.flopstat(training.command(steps)).milliseconds("median")
    sampled = profilers.report()
    totals, all_steps = sampled["totals"], steps + training.warm_up_steps
    show("median step", f"{plain:.2f} ms, flopstat {profiled:.2f} ms ({profiled / plain:.3f} times)")
    show("counting", f"{totals['counting_seconds']:.2f} s for {steps} steps; {coverage(totals)}")
    exact = count_exactly(profilers.build, profilers.profile.parent, training.script, exact_steps)
    show_errors(sampled, exact, training.precision, all_steps / exact_steps)
    if not with_ncu:
        return

    per_step = totals["launches"] / all_steps
    skip = round((training.warm_up_steps + 2) * per_step)
    per_launch = ncu_milliseconds_a_launch(profilers, training.command(5), skip)
    show("ncu", f"{per_launch:.0f} ms a launch, {per_step:.0f} launches a step")
    show("ncu/flopstat", f"{per_launch * per_step / profiled:.0f} times a step")


def main() -> None:
    names = ["small", "products", *TRAINING]
    parser = argument_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--exact-steps", type=int, default=2, help="for the truth")
    parser.add_argument(
        "--ncu-steps", nargs="*", choices=list(TRAINING), default=list(TRAINING), help="whose to time"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the profiles here")
    options = parser.parse_args()
    os.environ["XLA_FLAGS"] = XLA_FLAGS
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # ncu would save and restore all of it
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.only:
            profilers = Profilers(options.build, Path(options.keep or scratch) / name)
            print(name, flush=True)
            if name == "small":
                compare_whole(profilers, [profilers.program("small_kernels"), "300"])
            elif name == "products":
                compare_whole(profilers, python(HERE.parent / "tests" / "gpu" / "torch_products.py", 12))
            else:
                compare_training(
                    profilers, TRAINING[name], options.steps, options.exact_steps, name in options.ncu_steps
                )


if __name__ == "__main__":
    main()
