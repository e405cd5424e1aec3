"""Runs a program plainly, under flopstat or under Nsight Compute."""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

Command = list[str | Path]


@dataclass
class Result:
    output: str
    seconds: float

    def milliseconds(self, which: str) -> float:
        """The `median` or `total` of a training program's steps."""
        (found,) = re.findall(rf"{which} ([\d.]+)", self.output)
        return float(found)


def run(command: Command, variables: dict[str, str] | None = None) -> Result:
    start = time.perf_counter()
    result = subprocess.run(
        command, capture_output=True, text=True, check=False, env=os.environ | (variables or {})
    )
    if result.returncode != 0:
        sys.exit(result.stdout + result.stderr)
    return Result(result.stdout, time.perf_counter() - start)


def python(script: Path, *arguments: object) -> Command:
    return ["python3", os.path.relpath(script), *map(str, arguments)]


def argument_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    return parser


@dataclass(frozen=True)
class Profilers:
    build: Path
    profile: Path  # flopstat's folder, which each run replaces

    def program(self, name: str) -> Path:
        return self.build / "bin" / name

    def flopstat(self, command: Command, *options: str) -> Result:
        return run([self.program("flopstat"), "-o", self.profile, "--force", *options, "--", *command])

    def injecting(self, library: str) -> dict[str, str]:
        return {"CUDA_INJECTION64_PATH": str((self.build / "lib" / library).resolve())}

    def bare_tracer(self, command: Command) -> Result:
        return run(command, self.injecting("libbare_tracer.so"))

    def report(self) -> Any:
        return json.loads(run([self.program("flopstat"), "report", self.profile, "--format", "json"]).output)

    def totals(self) -> Any:
        return self.report()["totals"]

    def process_file(self) -> Path:
        return max(self.profile.glob("*.jsonl"), key=lambda file: file.stat().st_size)

    def ncu(self, command: Command, *options: str) -> tuple[Result, Counter[str]]:
        """Asks for the metrics of the last profile's chip, and sums them by flopstat's counters."""
        records = map(json.loads, self.process_file().read_text().splitlines())
        chip = next(record["chip"] for record in records if record["type"] == "device")
        counters = dict(map(str.split, run([self.program("chip_metrics"), chip]).output.splitlines()))
        log = self.profile / "ncu.csv"
        untouched = ["--clock-control", "none", "--cache-control", "none"]
        table: Command = ["--csv", "--page", "raw", "--print-units", "base", "--log-file", log]
        result = run(["ncu", *untouched, "--metrics", ",".join(counters), *table, *options, *command])
        _units, *launches = csv.DictReader(
            line for line in log.read_text().splitlines() if line.startswith('"')
        )
        sums = Counter(launches=len(launches))
        for launch in launches:
            for metric, counter in counters.items():
                sums[counter] += round(float(launch[metric].replace(",", "")))
        return result, sums
