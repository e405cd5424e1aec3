"""What `top` and `export` show of a GEMM loop, beside its true rate from CUDA events and its report.

The loop is steady, then at half duty. Rests make BF16 products faster, and FP32 ones draw less power.
Needs a GPU and PyTorch.
"""

import json
import re
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from runner import HERE, Profilers, argument_parser, python

PHASES = {"tensor_bf16": ("bf16:4500", "bf16:2200:0.5"), "fp32": ("fp32:300", "fp32:140:0.5")}
Batch = tuple[float, ...]  # the time of its end, its phase, and the FLOPs so far


def watch(profilers: Profilers, precision: str) -> list[tuple[float, float]]:
    """When `top` showed which rate."""
    command = [str(profilers.program("flopstat")), "top", str(profilers.profile), "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as top:
        views = [(time.time(), json.loads(line)["rates"]) for line in top.stdout or ()]
    return [(when, rates["flop_per_second"][precision] or 0) for when, rates in views if rates]


def true_rate(batches: list[Batch]) -> float:
    """Over the phase's second half, which has no counting."""
    first, last = batches[len(batches) // 2], batches[-1]
    return (last[2] - first[2]) / (last[0] - first[0])


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--precision", choices=list(PHASES), default="tensor_bf16")
    options = parser.parse_args()
    precision = options.precision
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as threads:
        profilers = Profilers(options.build, Path(scratch) / "job")
        textfile = Path(scratch) / "job.prom"
        running = threads.submit(profilers.flopstat, python(HERE / "products.py", *PHASES[precision]))
        with subprocess.Popen(
            [profilers.program("flopstat"), "export", profilers.profile, "--textfile", textfile]
        ) as exporter:
            try:
                shown, output = watch(profilers, precision), running.result().output
            finally:
                exporter.terminate()  # it outlives the program
        batches = [tuple(map(float, line.split())) for line in output.splitlines()]
        for phase, name in enumerate(["steady", "half duty"]):
            own = [batch for batch in batches if batch[1] == phase]
            start, end, truth = own[0][0], own[-1][0], true_rate(own)
            errors = [
                f"{when - start:.1f} s {rate / truth - 1:+.1%}" for when, rate in shown if start < when < end
            ]
            print(f"{name}: {truth / 1e12:.1f} TFLOP/s on paper; top's error at {', '.join(errors)}")
        (counter,) = re.findall(rf'flopstat_flops_total.*"{precision}"}} (\S+)', textfile.read_text())
        total = profilers.totals()["flop"][precision]
        print(f"exported {float(counter):.15g}, reported {total:.15g}, on paper {batches[-1][2]:.15g}")


if __name__ == "__main__":
    main()
