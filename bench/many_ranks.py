"""The time and memory to merge many ranks' profiles, beside Python's json module only reading them.

Needs no GPU. The files are generated from tests/data/gpt2-h100: 10,000 of them take 2 GB.
"""

import itertools
import json
import resource
import tempfile
import time
from pathlib import Path
from typing import Any

from runner import HERE, Profilers, argument_parser

RANKS_PER_HOST = 8


def lines_of(records: list[Any]) -> str:
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def generate(folder: Path, ranks: int, kernels: int) -> None:
    (recorded,) = (HERE.parent / "tests" / "data" / "gpt2-h100").glob("*.jsonl")
    header, device, *rest = map(json.loads, recorded.read_text().splitlines())
    names = [record for record in rest if record["type"] == "kernel"]
    counted = [record for record in rest if {"vector", "tensor", "memory"} <= record.keys()]
    body = []
    for index, work in zip(range(kernels), itertools.cycle(counted)):
        name = names[work["kernel"]]
        body.append(name | {"id": index, "symbol": f"{name['symbol'][:100]}_{index}"})
        body.append(work | {"kernel": index, "kind": index})
    body += [record for record in rest if record["type"] == "series"]
    shared = lines_of(body)
    for rank in range(ranks):
        own = {
            "host": f"node{rank // RANKS_PER_HOST}",
            "rank": rank,
            "ranks": ranks,
            "records": len(body) + 1,
        }
        text = lines_of([header | own, device | {"uuid": f"GPU-{rank}"}]) + shared
        (folder / f"process-{own['host']}-{rank}.flopstat.jsonl").write_text(text)


def launches_by_python(folder: Path) -> int:
    lines = (line for file in folder.glob("*.jsonl") for line in file.read_text().splitlines())
    return sum(record["launches"] for record in map(json.loads, lines) if record["type"] == "work")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--ranks", type=int, default=10_000)
    parser.add_argument("--kernels", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        generate(folder, options.ranks, options.kernels)
        print(f"{sum(file.stat().st_size for file in folder.iterdir()) / 1e9:.2f} GB of files", flush=True)

        start = time.perf_counter()
        launches = Profilers(options.build, folder).totals()["launches"]
        seconds = time.perf_counter() - start
        resident = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(f"flopstat report  {seconds:.1f} s, {resident:.0f} MiB, {launches} launches", flush=True)

        start = time.perf_counter()
        launches = launches_by_python(folder)
        print(f"Python's json    {time.perf_counter() - start:.1f} s, {launches} launches")


if __name__ == "__main__":
    main()
