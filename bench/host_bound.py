"""What flopstat costs where the host sets the pace, beside bare activity tracing and torch.profiler.

Needs a GPU, PyTorch and transformers. Each run is forked from this process, which has imported them and has
not started CUDA.
"""

import ctypes
import importlib
import os
import re
import runpy
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from runner import HERE, Profilers, Result, argument_parser, run

PROGRAMS = {
    "train": ["llama.py", "train", "27"],
    "generate": ["llama.py", "generate"],
    "conv": ["train_conv.py", "500"],
}
WAYS = ("bare tracing", "torch.profiler", "--counters off", "--trace all", "--stacks off", "flopstat")


def variables_for(way: str, profilers: Profilers) -> dict[str, str]:
    if way in ("unprofiled", "torch.profiler"):
        return {}
    library = "libbare_tracer.so" if way == "bare tracing" else "libflopstat_inject.so"
    return {
        "CUDA_INJECTION64_PATH": str((profilers.build / "lib" / library).resolve()),
        "FLOPSTAT_OUTPUT": str(profilers.profile),
        "FLOPSTAT_JOB": "bench",  # so that no report is printed
        "FLOPSTAT_COUNTERS": "off" if way == "--counters off" else "auto",
        "FLOPSTAT_TRACE": "all" if way == "--trace all" else "auto",
        "FLOPSTAT_STACKS": "off" if way == "--stacks off" else "on",
    }


def run_forked(words: list[str], way: str, profilers: Profilers) -> Result:
    shutil.rmtree(profilers.profile, ignore_errors=True)
    profilers.profile.mkdir(parents=True)
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        os.dup2(writer, sys.stdout.fileno())
        os.environ |= variables_for(way, profilers)
        sys.argv = [str(HERE / words[0]), *words[1:]]
        if way == "torch.profiler":
            sys.argv.insert(0, str(HERE / "torch_profiled.py"))
        runpy.run_path(sys.argv[0], run_name="__main__")
        sys.stdout.flush()
        ctypes.CDLL(None).exit(0)  # runs the library's exit handler, and none of this script's
    os.close(writer)
    with os.fdopen(reader) as pipe:
        output = pipe.read()
    if os.waitpid(child, 0)[1] != 0:
        sys.exit(f"{way} failed: {output}")
    return Result(output, 0)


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
    results = [{way: run_forked(words, way, each) for way, each in profilers.items()} for _ in range(rounds)]
    for way in profilers:
        pairs = [(each[way], each["unprofiled"]) for each in results]
        ratios = [ours.milliseconds("median") / plain.milliseconds("median") for ours, plain in pairs]
        added = [(ours.milliseconds("total") - plain.milliseconds("total")) / 1e3 for ours, plain in pairs]
        steps = sorted(ours.milliseconds("median") for ours, _ in pairs)
        print(
            f"  {way:<15} median step {statistics.median(steps):.2f} ms ({steps[0]:.2f} to {steps[-1]:.2f}),"
            f" {statistics.median(ratios):.2f} times ({min(ratios):.2f} to {max(ratios):.2f}),"
            f" all steps {statistics.median(added):+.2f} s",
            flush=True,
        )
        if any(profilers[way].profile.iterdir()):
            show_counts(profilers[way], results[-1][way].output)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--programs", nargs="+", choices=list(PROGRAMS), default=list(PROGRAMS))
    parser.add_argument("--ways", nargs="+", choices=[way.strip("-") for way in WAYS])
    parser.add_argument("--keep", type=Path, help="where to leave the last profiles")
    options = parser.parse_args()
    ways = [way for way in WAYS if not options.ways or way.strip("-") in options.ways]
    run([options.build / "bin" / "flopstat", "doctor"])  # probes need its self-check
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    for module in ("transformers.models.llama.modeling_llama", "torch._dynamo"):
        importlib.import_module(module)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.programs:
            print(name, flush=True)
            compare(
                options.build, (options.keep or Path(scratch)) / name, PROGRAMS[name], ways, options.rounds
            )


if __name__ == "__main__":
    main()
