"""Reads the soak's profiles, and compares what probes and the counters gave for like launches."""

import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

READINGS = ("probes", "vector", "tensor", "memory")
SCALARS = ("fadd", "fmul", "ffma", "dadd", "dmul", "dfma")
HALVES = ("hadd", "hmul", "hfma")
OTHERS = {"integer": "vector", "special": "memory"}
# A block of CUB's scan adds up as many earlier blocks' sums as are not yet final, so no two launches agree.
TIMING_DEPENDENT = "DeviceScanKernel"


class Key(NamedTuple):
    """Compilers give many kernels one name, and most of those differ in size."""

    symbol: str
    size: str


@dataclass
class Launches:
    kernel: dict[str, Any] = field(default_factory=dict)
    launches: int = 0
    counted: Counter[str] = field(default_factory=Counter)  # launches, by reading
    counts: Counter[str] = field(default_factory=Counter)
    amounts: set[float] = field(default_factory=set)  # that probes gave

    def has_copy(self) -> bool:
        return self.counted["timed with probes"] > 0

    def each(self, counter: str, reading: str) -> float:
        return self.counts[counter] / self.counted[reading]


def launches_in(folder: Path) -> dict[Key, Launches]:
    """Without those of library calls."""
    found: dict[Key, Launches] = defaultdict(Launches)
    for file in folder.glob("*.jsonl"):
        records = [json.loads(line) for line in file.read_text().splitlines()]
        kernels = {record["id"]: record for record in records if record["type"] == "kernel"}
        for work in (record for record in records if record["type"] == "work" and "call" not in record):
            kernel = kernels[work["kernel"]]
            like = found[Key(kernel["symbol"], str([work.get(k) for k in ("grid", "block", "shared_bytes")]))]
            like.kernel = kernel
            like.launches += work["launches"]
            like.counted["timed with probes"] += work["launches"] if work.get("time_from_probes") else 0
            for reading in (name for name in READINGS if name in work):
                like.counted[reading] += work[reading]["amounts"]["count"]
                like.counts.update({name: n for name, n in work[reading]["counts"].items() if n is not None})
            if "probes" in work:
                like.amounts |= {work["probes"]["amounts"][end] for end in ("min", "max")}
    return found


def is_comparable(probed: Launches, reference: Launches, repeats: int) -> bool:
    """An autotuner adds launches of its own, so then all must have done the same work."""
    if TIMING_DEPENDENT in probed.kernel["symbol"]:
        return False
    if probed.counted["probes"] < probed.launches or reference.counted["vector"] < reference.launches:
        return False
    return probed.launches == repeats * reference.launches or len(probed.amounts) == 1


def differences(probed: Launches, reference: Launches) -> list[str]:
    readings: dict[str, str] = {}
    if reference.counted["tensor"] == reference.launches:
        readings |= {name: "tensor" for name in probed.counts | reference.counts if name.startswith("tensor")}
    # One sum for each precision includes atomics, which the counters do not see.
    if not any(name.startswith("asked") for name in probed.counts):
        readings |= dict.fromkeys(SCALARS, "vector")
        # The counters take some moves for half-precision arithmetic.
        readings |= dict.fromkeys(HALVES if probed.kernel["half"] == "only_arithmetic" else (), "vector")
    readings |= {
        name: of for name, of in OTHERS.items() if name in probed.counts and name in reference.counts
    }
    pairs = {name: (probed.each(name, "probes"), reference.each(name, of)) for name, of in readings.items()}
    return [
        f"{name} {a:g} for {b:g}" for name, (a, b) in pairs.items() if not math.isclose(a, b, rel_tol=1e-12)
    ]
