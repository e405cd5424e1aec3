"""Probes thousands of distinct kernels 20 times each. Compares their outputs with unprobed ones, bit for bit,
and their counts with CUPTI's. It exits with 1 if any differs.

Needs a Hopper GPU with permission for its counters, PyTorch, Triton, CuPy and JAX.
"""

import json
import os
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runner import HERE, Command, Profilers, argument_parser, python, run

PARTS = ("float16", "bfloat16", "float32", "float64", "attention", "products", "inductor", "cupy", "xla")
WITH_TENSORS = ("attention", "products")
# Their autotuners launch other kernels in each run.
AUTOTUNED = ("inductor", "xla")
REPEATS = 20
WEIGHTS = {"fadd": 1, "fmul": 1, "ffma": 2}


@dataclass
class Kernel:
    launches: int = 0
    counted: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    record: dict[str, Any] = field(default_factory=dict)


def program(part: str, repeats: int) -> Command:
    return ["timeout", "300", *python(HERE / "soak_program.py", part, repeats)]


def hashes(output: str) -> dict[str, list[str]]:
    return {name: rest for name, *rest in (line.split("\t") for line in output.splitlines())}


def kernels_in(folder: Path, readings: tuple[str, ...]) -> dict[str, Kernel]:
    kernels: dict[str, Kernel] = defaultdict(Kernel)
    for file in folder.glob("*.jsonl"):
        records = [json.loads(line) for line in file.read_text().splitlines()]
        by_id = {record["id"]: record for record in records if record["type"] == "kernel"}
        for work in (record for record in records if record["type"] == "work" and "call" not in record):
            kernel = kernels[by_id[work["kernel"]]["symbol"]]
            kernel.record = by_id[work["kernel"]]
            kernel.launches += work["launches"]
            kernel.counted += work[readings[0]]["amounts"]["count"] if readings[0] in work else 0
            for reading in readings:
                kernel.counts.update(work.get(reading, {}).get("counts", {}))
    return kernels


def count_with_counters(profilers: Profilers, part: str) -> dict[str, Kernel]:
    if part in WITH_TENSORS:
        profilers.flopstat(program(part, 1), "--count", "exact", "--instructions", "fp")
        return kernels_in(profilers.profile, ("vector", "tensor"))
    # One counting run, for instructions, as --count exact would start it.
    profilers.profile.mkdir()
    plan = profilers.profile / "plan.json"
    plan.write_text(json.dumps({"pass": 0}))
    settings = {"JOB": "soak", "COUNT": "exact", "PLAN": plan, "OUTPUT": profilers.profile}
    library = (profilers.build / "lib" / "libflopstat_inject.so").resolve()
    variables = {f"FLOPSTAT_{name}": str(value) for name, value in settings.items()}
    run(program(part, 1), variables | {"CUDA_INJECTION64_PATH": str(library)})
    return kernels_in(profilers.profile, ("vector",))


def differences(probed: Kernel, reference: Kernel, with_tensors: bool) -> list[str]:
    ours = Counter({name: count / REPEATS for name, count in probed.counts.items()})
    theirs = reference.counts.copy()
    names = [*WEIGHTS, "dadd", "dmul", "dfma"]
    if "asked_fp32" in ours:  # summed by precision, atomics included
        return [name for name in ours | theirs if name.startswith("tensor") and ours[name] != theirs[name]]
    # The counters take some moves for half-precision arithmetic.
    names += ["hadd", "hmul", "hfma"] if probed.record["half"] == "only_arithmetic" else []
    names += [name for name in ours | theirs if name.startswith("tensor") and with_tensors]
    return [f"{name} {ours[name]} for {theirs[name]}" for name in names if ours[name] != theirs[name]]


def probe(build: Path, scratch: Path, part: str) -> tuple[Counter[str], dict[str, Kernel]]:
    plain = hashes(run(program(part, 3)).output)
    profilers = Profilers(build, scratch / f"probed-{part}")
    options = ("--count", "exact", "--counters", "off")
    probed = hashes(profilers.flopstat(program(part, REPEATS), *options).output)
    totals: Counter[str] = Counter()
    for name, expected in plain.items():
        if len(expected) > 1 or expected[0].endswith("Error"):
            totals["cases that vary or do not run"] += 1
        elif probed[name] == expected:
            totals["cases with equal outputs"] += 1
        else:
            totals["FAILED: other outputs"] += 1
            print(f"other output: {part} {name}")
    return totals, kernels_in(profilers.profile, ("probes",))


def tally(kernels: dict[str, Kernel], references: dict[str, Kernel], with_tensors: bool) -> Counter[str]:
    totals: Counter[str] = Counter()
    for symbol, kernel in kernels.items():
        reference = references.get(symbol, Kernel())
        if "not_probed" in kernel.record or kernel.counted < kernel.launches:
            totals[f"not probed: {kernel.record.get('not_probed', 'a library, or not in every launch')}"] += 1
            continue
        totals["kernels probed" if kernel.counts else "kernels with no arithmetic"] += 1
        if reference.counted * REPEATS != kernel.launches:
            continue
        found = differences(kernel, reference, with_tensors)
        totals["FAILED: other counts" if found else "kernels equal to the counters"] += 1
        if found:
            print(f"other counts: {symbol[:150]}: {', '.join(found)}")
    return totals


def compare(
    part: str, outputs: Counter[str], kernels: dict[str, Kernel], references: dict[str, Kernel]
) -> Counter[str]:
    found = outputs + tally(kernels, references, part in WITH_TENSORS)
    print(part, dict(found), flush=True)
    return found


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    totals: Counter[str] = Counter()
    references: dict[str, dict[str, Kernel]] = {}
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(len(PARTS)) as pool:
        # Peaks that are measured beside other processes must not be kept.
        os.environ |= {"XDG_CACHE_HOME": scratch, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        run([options.build / "bin" / "flopstat", "doctor"])
        probing = {part: pool.submit(probe, options.build, Path(scratch), part) for part in options.parts}
        # One process at a time can count. Instructions are its own, whatever runs beside it.
        for part in sorted(options.parts, key=WITH_TENSORS.__contains__):
            if part in WITH_TENSORS:
                wait(probing.values())
            profilers = Profilers(options.build, Path(scratch) / f"counted-{part}")
            references[part] = {} if part in AUTOTUNED else count_with_counters(profilers, part)
            for ready in [each for each in references if probing[each].done()]:
                totals += compare(ready, *probing[ready].result(), references.pop(ready))
        for part, counted in references.items():
            totals += compare(part, *probing[part].result(), counted)
    for name, count in sorted(totals.items()):
        print(f"{count:6} {name}")
    sys.exit(any(name.startswith("FAILED") for name in totals))


if __name__ == "__main__":
    main()
