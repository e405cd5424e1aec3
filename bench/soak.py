"""Probes thousands of distinct kernels 20 times each. Compares their outputs with unprobed ones, bit for bit,
and their counts with CUPTI's. It exits with 1 if any differs, or if too few kernels were probed.

Needs a Hopper GPU with permission for its counters, PyTorch, Triton, CuPy and JAX.
"""

import json
import os
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from runner import HERE, Command, Profilers, argument_parser, python, run
from soak_counts import Launches, differences, is_comparable, launches_in

OPERATORS = ("float16", "bfloat16", "float32", "float64")
# Only these have their tensor counts compared, which takes a run for each pass.
WITH_TENSORS = ("attention", "products")
PARTS = (*OPERATORS, "inductor", "cupy", "xla", *WITH_TENSORS)
# These are probed a second time, with --instructions all.
WITH_INTEGERS = ("float32", "cupy", "attention", "products")
# They poll memory, but only for their own blocks.
POLLING = "product|fmha_cutlassB"
REPEATS = 20
FEWEST_COPIES = 2000
LEAST_SHARE = 0.99


def program(repeats: int, *parts: object) -> Command:
    return ["timeout", "300", *python(HERE / "soak_program.py", repeats, *parts)]


def hashes(output: str) -> dict[str, list[str]]:
    return {name: rest for name, *rest in (line.split("\t") for line in output.splitlines())}


class Soak:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build, self.scratch, self.start = build, scratch, time.monotonic()
        self.found: dict[str, set[str]] = defaultdict(set)  # the names of cases or kernels, by their outcome

    def say(self, text: str) -> None:
        print(f"{time.monotonic() - self.start:4.0f} s  {text}", flush=True)

    def probe(self, part: str, instructions: str) -> str:
        profilers = Profilers(self.build, self.scratch / f"probed-{instructions}-{part}")
        options = ("--count", "exact", "--counters", "off", "--instructions", instructions)
        output = profilers.flopstat(program(REPEATS, part), *options).output
        self.say(f"probed {part} ({instructions})")
        return output

    def count_instructions(self, part: str) -> Path:
        """One counting run, as --count exact would start it. Other processes do not disturb it."""
        folder = self.scratch / f"counted-{part}"
        folder.mkdir()
        plan = folder / "plan.json"
        plan.write_text(json.dumps({"pass": 0}))
        settings = {"JOB": "soak", "COUNT": "exact", "PLAN": plan, "OUTPUT": folder, "INSTRUCTIONS": "all"}
        library = (self.build / "lib" / "libflopstat_inject.so").resolve()
        variables = {f"FLOPSTAT_{name}": str(value) for name, value in settings.items()}
        command = program(1, part, "--turns", self.scratch / "turn")
        run(command, variables | {"CUDA_INJECTION64_PATH": str(library)})
        self.say(f"counted {part}")
        return folder

    def count_all(self, parts: list[str]) -> Path:
        """It needs the GPU to itself."""
        profilers = Profilers(self.build, self.scratch / "counted-tensors")
        options = ("--count", "exact", "--probes", "off", "--never-waits", POLLING)
        profilers.flopstat(program(1, *parts), *options)
        self.say(f"counted {', '.join(parts)}")
        return profilers.profile

    def compare_outputs(self, part: str, plain: str, probed: str) -> None:
        with_probes = hashes(probed)
        for name, expected in hashes(plain).items():
            outcome = "cases with equal outputs"
            if expected[0].endswith("Error"):
                outcome = "cases that do not run"
            elif len(expected) > 1:
                outcome = "cases that vary without probes"
            elif with_probes[name] != expected:
                outcome = "FAILED: cases with other outputs"
            self.found[outcome].add(f"{part} {name}")

    def compare_counts(self, part: str, instructions: str, reference: Path) -> None:
        references = launches_in(reference)
        for key, probed in launches_in(self.scratch / f"probed-{instructions}-{part}").items():
            if instructions == "fp":
                self.found[coverage_of(probed)].add(key.symbol)
            what = "FLOPs" if instructions == "fp" else "FLOPs and integers"
            if key not in references or not is_comparable(probed, references[key], REPEATS):
                continue
            wrong = differences(probed, references[key])
            if wrong:
                self.found[f"FAILED: other {what}"].add(f"{', '.join(wrong)} in {key.symbol}")
            elif probed.has_copy() and (instructions == "fp" or "integer" in probed.counts):
                source = "PyTorch's" if part in (*OPERATORS, "attention") else part
                self.found[f"kernels with the counters' {what}: {source}"].add(key.symbol)

    def run(self, parts: list[str]) -> None:
        runs = [(part, "fp") for part in parts] + [(part, "all") for part in parts if part in WITH_INTEGERS]
        with ThreadPoolExecutor(4 * len(PARTS)) as pool:
            probed = {each: pool.submit(self.probe, *each) for each in runs}

            # Autotuners run with probes, and later runs find their choices and the compiled code in a cache.
            def after_compiling(part: str) -> str:
                if part not in OPERATORS:
                    probed[part, "fp"].result()
                return part

            plain = {p: pool.submit(lambda p: run(program(3, after_compiling(p))).output, p) for p in parts}
            counted: dict[str, Future[Path]] = {
                part: pool.submit(lambda part: self.count_instructions(after_compiling(part)), part)
                for part in parts
                if part not in WITH_TENSORS
            }
            wait([*probed.values(), *plain.values()])
            wait(counted.values())
            if with_tensors := [part for part in parts if part in WITH_TENSORS]:
                counted |= dict.fromkeys(with_tensors, pool.submit(self.count_all, with_tensors))
            for part, instructions in sorted(runs, key=lambda each: each[0] in WITH_TENSORS):
                try:
                    self.compare_outputs(part, plain[part].result(), probed[part, instructions].result())
                    self.compare_counts(part, instructions, counted[part].result())
                    failures = sum(len(names) for outcome, names in self.found.items() if "FAILED" in outcome)
                    self.say(f"compared {part} ({instructions}): {failures} failures so far")
                except SystemExit as failure:
                    self.found["FAILED: programs"].add(f"{part}: {str(failure)[-1500:]}")

    def conclude(self, is_whole: bool) -> None:
        missed = {name for outcome, names in self.found.items() if "not probed" in outcome for name in names}
        self.found["kernels with a copy"] -= missed
        self.found["kernels with no arithmetic"] -= missed | self.found["kernels with a copy"]
        copies = len(self.found["kernels with a copy"])
        share = copies / max(copies + len(missed), 1)
        if share < LEAST_SHARE or (is_whole and copies < FEWEST_COPIES):
            self.found["FAILED: coverage"].add(f"{FEWEST_COPIES} copies and {LEAST_SHARE:.0%} are needed")
        compared = {name for outcome, names in self.found.items() if "counters'" in outcome for name in names}
        self.found["kernels with a copy that were not compared"] = (
            self.found["kernels with a copy"] - compared
        )
        for outcome, names in sorted(self.found.items()):
            print(f"{len(names):6} {outcome}")
            for name in sorted(names)[:5] if outcome.startswith(("FAILED", "not probed")) else []:
                print(f"         {name[:1500] if 'programs' in outcome else name[:200]}")
        self.say(f"{share:.2%} of the distinct kernels that may have arithmetic were probed")


def coverage_of(probed: Launches) -> str:
    if probed.counted["probes"] < probed.launches:
        return f"not probed: {probed.kernel.get('not_probed', 'a library, or not in every launch')}"
    return "kernels with a copy" if probed.has_copy() else "kernels with no arithmetic"


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--keep", type=Path, help="a new folder to leave the profiles in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as caches, tempfile.TemporaryDirectory() as scratch:
        os.environ |= {
            # Peaks that are measured beside other processes must not be kept.
            "XDG_CACHE_HOME": caches,
            "JAX_COMPILATION_CACHE_DIR": f"{caches}/jax",
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            # The counters cannot see into its graphs.
            "XLA_FLAGS": "--xla_gpu_enable_command_buffer=",
        }
        soak = Soak(options.build, options.keep or Path(scratch))
        soak.scratch.mkdir(exist_ok=not options.keep)
        run([options.build / "bin" / "flopstat", "doctor"])
        soak.run(options.parts)
    soak.conclude(set(options.parts) == set(PARTS))
    sys.exit(any(outcome.startswith("FAILED") for outcome in soak.found))


if __name__ == "__main__":
    main()
