"""Profiles of any shape. Their figures are made up, on the GPU and the peaks of a recorded one."""

import json
import random
from pathlib import Path

RECORDED = Path(__file__).resolve().parent.parent / "data" / "gpt2-h100"
HOSTILE = [
    "</script><script>document.title='run'</script>",
    "\"'><img src=x onerror=\"document.title='run'\">",
    "]]></title></text></svg><style>*{display:none}",
    "=1+1;=2+2",
    " @SUM(A1),-1",
    "a|b\\|c``d`\n# e\r\x1b[2J\uffff",
    "**b** [l](x) www.example.invalid &lt; {0} \\",
]


def summary(value, count=1):
    return {"count": count, "sum": value * count, "spread": 0, "min": value, "max": value}


def kernel(name, seconds=1e-3, launches=100, dram=1e8, l2=2e8, counted=True, keys=None, **counts):
    """The counts and the seconds are of one launch."""
    tensor = {key: value for key, value in counts.items() if key.startswith("tensor")}
    vector = {key: value for key, value in counts.items() if key not in tensor}
    groups = {"vector": vector, "tensor": tensor, "memory": {"dram_read": dram, "l2_bytes": l2}}
    work = {"type": "work", "device": 0, "grid": [4096, 1, 1], "block": [256, 1, 1], "shared_bytes": 0}
    work |= {"folded": False, "launches": launches, "lost": 0, "time": summary(seconds, launches)}
    work |= {"time_from_counters": False, "overhead_removed": 0, "overhead_possible": 0}
    for group, read in groups.items() if counted else ():
        work[group] = {
            "amounts": summary(sum(filter(None, read.values()))),
            "seconds": seconds,
            "counts": read,
        }
    return name, work | ({} if counted else {"obstacle": "no_counters"}) | (keys or {})


def many_kernels(count):
    dice = random.Random(1)
    peaks = {"ffma": 33e12, "dfma": 16e12, "tensor_bf16": 9e14}
    kernels = []
    for index in range(count):
        counter = dice.choice(["ffma", "ffma", "dfma", "tensor_bf16"])
        intensity = 10 ** dice.uniform(-1.5, 2) * (30 if counter == "tensor_bf16" else 1)
        seconds = 10 ** dice.uniform(-5, -2.5)
        done = min(peaks[counter], intensity * 3e12) * 0.95 * 10 ** -dice.expovariate(2) * seconds
        name = f"{dice.choice(['stencil', 'reduce', 'gemm', 'advect', 'softmax'])}_{index}<float>"
        traffic = done / intensity
        kernels.append(kernel(name, seconds, dram=traffic, l2=1.6 * traffic, **{counter: round(done)}))
    return kernels


def write_process(folder, kernels, rank=None, process=None, device=None, series=None):
    header, gpu = map(json.loads, next(RECORDED.glob("*.jsonl")).read_text().split("\n", 2)[:2])
    gpu |= ({"uuid": f"GPU-{rank}"} if rank else {}) | (device or {})
    busy = sum(work["time"]["sum"] for _, work in kernels) or 1e-3
    records = [gpu]
    records += [
        {"type": "kernel", "id": index, "symbol": name, "half": "no_arithmetic"}
        for index, (name, _) in enumerate(kernels)
    ]
    records += [work | {"kernel": index, "kind": index} for index, (_, work) in enumerate(kernels)]
    bins = {"busy": [0, 0, *[busy / 8] * 8], "paused": [0, busy / 6, *[0] * 8], "uncounted": []}
    bins |= {"bin_seconds": busy / 6, "operations": {}, "dram_bytes": []}
    records.append({"type": "series", "device": 0} | bins | (series or {}))
    header |= {"records": len(records), "rank": rank, "host": f"node{rank or 0}", "command": ["./made-up"]}
    header |= {"seconds": busy * 10 / 6, "paused_seconds": busy / 6} | (process or {})
    folder.mkdir(exist_ok=True)
    lines = "".join(json.dumps(record) + "\n" for record in [header, *records])
    (folder / f"process-{rank or 0}.flopstat.jsonl").write_text(lines)
    return folder


def write_profile(folder, kernels, l2_peak=7e12, **changes):
    write_process(folder, kernels, **changes)
    peaks = json.loads((RECORDED / "flopstat-peaks.json").read_text())
    measured = peaks["devices"][0]["peaks"]
    measured["l2_read"] = measured["dram_read"] | {"burst": l2_peak}
    (folder / "flopstat-peaks.json").write_text(json.dumps(peaks))
    return folder


def write_hostile(folder):
    kernels = [
        kernel(name, 1e-3 / (1 + index), ffma=10 ** (9 - index / 2), keys={"range": name})
        for index, name in enumerate(HOSTILE)
    ]
    kernels += [kernel(HOSTILE[1] + " copy", 1e-5), kernel(HOSTILE[-1] + " rare", 1e-5, counted=False)]
    process = {"command": HOSTILE, "host": HOSTILE[1]}
    return write_profile(folder, kernels, process=process, device={"name": HOSTILE[0]})


def write_ranks(folder, count, slowest):
    for rank in range(count):
        seconds = 3e-3 if rank == slowest else 1e-3 + 1e-5 * (rank * 7 % 13)
        waiting = kernel("ncclDevKernel_AllReduce", 3.1e-3 - seconds, counted=False)
        kernels = [kernel("solve", seconds, ffma=2e10), waiting]
        write_process(folder, kernels, rank, process={"ranks": count})
    return folder
