import collections
import ctypes
import json
import sys
from pathlib import Path

import pytest


def fp32_by_range(workspace, kernel):
    flops = collections.Counter()
    for row in workspace.report("out", "--by", "range")["kernels"]:
        if kernel in row["name"]:
            flops[row["range"]] += row["flop"]["fp32"]
    return flops


@pytest.mark.parametrize(
    ("name", "repeats", "replayable", "options"),
    [
        ("two_ranges", 1, True, []),
        ("two_ranges", 50, True, []),
        ("two_ranges", 50, True, ["--probes", "off"]),
        ("two_ranges", 50, False, []),
        ("two_ranges_by_turns", 50, False, []),
        ("two_ranges_by_turns", 3, True, ["--count", "exact"]),
    ],
)
def test_one_template_in_two_ranges_gives_two_rows(scenario, workspace, name, repeats, replayable, options):
    size = repeats * scenario(name, repeats, replayable, options=options).said["elements"]
    assert fp32_by_range(workspace, "polynomial") == {"2N": 2 * size, "20N": 20 * size}


def test_a_backward_pass_belongs_to_the_range_round_it(workspace):
    pytest.importorskip("torch")
    workspace.profile(sys.executable, Path(__file__).parent / "torch_ranges.py")
    expected = {"step / forward": 40 * 2**31, "step / backward": 80 * 2**31}
    assert fp32_by_range(workspace, "gemm") == pytest.approx(expected, rel=0.01)


def test_a_graph_belongs_to_the_ranges_round_its_replays(workspace):
    pytest.importorskip("torch")
    workspace.profile(sys.executable, Path(__file__).parent / "torch_graph_ranges.py")
    rows = workspace.report("out", "--by", "range")["kernels"]
    flops = {row["range"]: row["flop"]["tensor_bf16"] for row in rows if row["flop"]["tensor_bf16"] != 0}
    assert flops.pop("warm-up") == pytest.approx(2**37, rel=0.05)  # estimated from the graph's node
    assert flops == pytest.approx({"few": 20 * 2**37, "many": 60 * 2**37}, rel=0.01)


def test_a_program_reads_its_own_totals(scenario, workspace):
    run = scenario("own_totals", 100)
    assert (run.said["status"], run.said["launches"]) == (0, 100)
    assert run.said["fp32"] == run.totals["flop"]["fp32"] == 2000 * run.said["elements"]
    assert run.said["gpu_seconds"] == pytest.approx(run.totals["gpu_seconds"])
    assert workspace.run(workspace.bin / "gpu_workloads", "own_totals", 1).said["status"] == 1


def joules_of_each_gpu():
    nvml = ctypes.CDLL("libnvidia-ml.so.1")
    assert nvml.nvmlInit_v2() == 0
    device, uuid, millijoules = ctypes.c_void_p(), ctypes.create_string_buffer(96), ctypes.c_ulonglong()
    joules = {}
    while nvml.nvmlDeviceGetHandleByIndex_v2(len(joules), ctypes.byref(device)) == 0:
        nvml.nvmlDeviceGetUUID(device, uuid, len(uuid))
        if nvml.nvmlDeviceGetTotalEnergyConsumption(device, ctypes.byref(millijoules)) != 0:
            pytest.skip("NVML has no energy counter here")
        joules[uuid.value.decode()] = millijoules.value / 1000
    return joules


def test_energy_agrees_with_nvmls_counter_round_the_run(workspace):
    # With these two, the library leaves the report, and the measuring of peaks, to another process.
    env = {"CUDA_INJECTION64_PATH": workspace.library, "FLOPSTAT_OUTPUT": ".", "FLOPSTAT_JOB": "test"}
    before = joules_of_each_gpu()
    assert workspace.run(workspace.bin / "gpu_workloads", "steady_load", 6, env=env).status == 0
    after = joules_of_each_gpu()
    (file,) = workspace.folder.glob("process-*")
    device = json.loads(file.read_text().splitlines()[1])
    vitals, uuid = device["vitals"], device["uuid"]
    used = workspace.report(".")["totals"]["joules"]
    print("joules", used, "by NVML", after[uuid] - before[uuid])
    assert used == pytest.approx(after[uuid] - before[uuid], rel=0.05)
    assert 0 < vitals["clock_hz"]["min"] <= vitals["clock_hz"]["max"] <= device["max_clock_hz"]
