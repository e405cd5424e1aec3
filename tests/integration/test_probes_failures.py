"""Whichever call for probes fails, the program is unharmed and each figure is right or unknown."""

import re
from pathlib import Path

import pytest

API_HEADER = (Path(__file__).parents[2] / "injection" / "cuda" / "api.hpp").read_text()
FUNCTIONS = re.findall(
    r"X\((cu\w+)\)", "".join(re.findall(r"_FOR_PROBES\(X\)(.*?)\n\n", API_HEADER, re.DOTALL))
)
RENAMED = {
    "cuGraphExecUpdate",
    "cuGraphKernelNodeSetParams",
    "cuMemAlloc",
    "cuMemAllocHost",
    "cuMemcpyDtoDAsync",
    "cuMemcpyDtoHAsync",
    "cuModuleGetGlobal",
}

# A second context, shared memory, constants, a graph, and more than one reading of the sums.
STEPS = [
    "context",
    "stream",
    "launch ffma=10 times=3",
    "launch ffma=10 shared=100000",
    "launch kernel=reads_constant ffma=1",
    "constant to=5",
    "launch kernel=reads_constant ffma=1 times=2",
    "totals",
    "capture",
    "launch kernel=second ffma=7 stream=1",
    "end_capture",
    "graph times=2",
    "totals",
    "graph times=2",
]
TRUTH = {"steady": (4, 80), "reads_constant": (3, 6), "second": (4, 56)}


def test_with_no_failure_everything_is_known(probed):
    rows = probed(*STEPS).report["kernels"]
    assert {row["name"]: (row["launches"], row["flop"]["fp32"]) for row in rows} == TRUTH
    assert {"cuModuleLoadData", "cuptiGetStreamIdEx"} < set(FUNCTIONS)


@pytest.mark.parametrize("first_failure", [1, 2, 3, 6])
@pytest.mark.parametrize("function", sorted(set(FUNCTIONS) - {"cuGraphDestroy"}))
def test_any_call_can_fail(probed, function, first_failure):
    symbol = function + "_v2" if function in RENAMED else function
    run = probed(*STEPS, env={"FAKE_FAIL": f"{symbol}:{first_failure}"})
    assert first_failure > 1 or "fake: failed" in run.stderr
    assert (run.said["runs"], run.said["constants"], run.report["failed_launches"]) == (11, 10, [])
    # The third call is the one that puts the node back.
    is_stuck = (function, first_failure) == ("cuGraphKernelNodeSetParams", 3)
    assert (
        ("graph_changed" in run.said)
        == ("keeps its probed copy" in " ".join(run.report["notes"]))
        == is_stuck
    )
    for name, (launches, fp32) in TRUTH.items():
        row = run.kernel(name)
        assert row["launches"] == launches
        assert row["flop"]["fp32"] is None or abs(row["flop"]["fp32"] - fp32) <= row["relative_error"] * fp32
    assert run.totals["transfers"] is None or run.totals["transfers"]["to_host"]["copies"] == 0


def test_a_copy_that_cannot_be_loaded_is_named(probed):
    run = probed("launch ffma=1 times=3", env={"FAKE_FAIL": "cuModuleLoadData"})
    assert "Not probed: steady. It has a copy that could not be loaded (cuModuleLoadData" in run.text
    assert run.kernel("steady")["seconds"] == pytest.approx(300e-6)


@pytest.mark.parametrize("trap", ["no_records", "zero_times"])
def test_without_records_no_count_is_wrong(probed, trap):
    run = probed(*STEPS, env={"FAKE_TRAP": trap})
    assert run.said["runs"] == 11
    for row in run.report["kernels"]:
        assert row["flop"]["fp32"] in (TRUTH[row["name"]][1], None)
