"""Older drivers, CUPTIs and NVTX give what they can, and the remedy for the rest is named."""

import importlib.util
import shutil
import sys
from pathlib import Path

import pytest

PLAIN = "launch ffma=100 times=24"
CALL = "sgemm m=100 n=200 k=300 kernel=other"
IN_GRAPH = ["stream", "capture", f"{CALL} stream=1", "end_capture", "graph times=4"]
CALLS_FLOP = 2 * 100 * 200 * 300


@pytest.fixture
def fakes(workspace):
    return workspace.bin.parent / "tests" / "fake"


@pytest.fixture
def cupti_12_1(fakes):
    (library,) = fakes.glob("old/libcupti.so.*")
    return library


def test_cupti_12_1_gives_times_and_calls_and_names_the_remedy(fake, cupti_12_1):
    run = fake(PLAIN, CALL, *IN_GRAPH, env={"FLOPSTAT_CUPTI": cupti_12_1})
    assert run.kernel("plain")["seconds"] == pytest.approx(24 * 100e-6)
    assert run.kernel("plain")["flop"]["fp32"] is None
    assert run.kernel("other")["flop"]["fp32"] == 5 * CALLS_FLOP
    assert "pip install 'flopstat[cu1" in run.text


def test_cupti_12_1_gives_probes(probed, cupti_12_1):
    run = probed("launch ffma=5 times=20", counters="auto", env={"FLOPSTAT_CUPTI": cupti_12_1})
    assert (run.totals["flop"]["fp32"], run.totals["source"]) == (200, "probes")


def test_the_programs_own_cupti_gives_way_to_one_that_counts(workspace, fakes, cupti_12_1):
    (usable,) = fakes.glob("libcupti.so.*")
    of_the_same_major = shutil.copy(cupti_12_1, workspace.folder / usable.name)
    program = ["env", f"LD_PRELOAD={of_the_same_major}", workspace.bin / "fake_program", PLAIN]
    run = workspace.profile(*program, env={"FLOPSTAT_CUPTI_PATH": fakes})
    assert (run.totals["flop"]["fp32"], run.totals["source"]) == (4800, "counters")


@pytest.mark.parametrize(
    ("options", "is_loaded"), [([], True), (["--counters", "off"], False), (["--count", "off"], False)]
)
def test_nvperf_is_loaded_from_beside_cupti_and_only_for_the_counters(
    workspace, fakes, fake, options, is_loaded
):
    (cupti,) = fakes.glob("libcupti.so.*")
    copy = shutil.copy(cupti, workspace.folder)
    nvperf = shutil.copy(fakes / "libcheckpoint.so", workspace.folder / "libnvperf_host.so")
    run = fake(PLAIN, options=options, env={"FLOPSTAT_CUPTI": copy, "LD_DEBUG": "files"})
    assert (run.totals["launches"], f"calling init: {nvperf}" in run.stderr) == (24, is_loaded)


def test_the_driver_of_cuda_12_2_gives_times_and_calls(workspace, fakes):
    program = ["env", f"LD_PRELOAD={fakes}/old/libcuda.so.1", workspace.bin / "fake_program", PLAIN, CALL]
    run = workspace.profile(*program)
    assert run.kernel("plain")["seconds"] == pytest.approx(24 * 100e-6)
    assert run.kernel("other")["flop"]["fp32"] == CALLS_FLOP
    assert "the driver lacks cuFuncGetName" in run.text


@pytest.mark.skipif(importlib.util.find_spec("nvtx") is None, reason="needs Python's nvtx, best 0.2.12")
def test_pythons_nvtx_gives_ranges(workspace, fakes):
    script = Path(__file__).with_name("nvtx_program.py")
    run = workspace.profile(sys.executable, script, fakes, options=["--count", "off"])
    rows = workspace.report("out", "--by", "range")["kernels"]
    assert {row["range"]: row["launches"] for row in rows} == {"outer": 1, "outer / inner": 2}, run.text


def test_a_cupti_that_is_newer_than_the_driver(fake):
    run = fake(PLAIN, env={"FAKE_TRAP": "newer_cupti"})
    assert (run.totals["launches"], run.totals["flop"]["fp32"]) == (24, 4800)
