"""Whatever CUPTI does, the program is unharmed and each figure is right or unknown."""

import re
from pathlib import Path

import pytest

API_HEADER = (Path(__file__).parents[2] / "injection" / "cupti" / "api.hpp").read_text()
RENAMED = {
    "cuCtxPopCurrent",
    "cuCtxPushCurrent",
    "cuDeviceTotalMem",
    "cuEventDestroy",
    "cuGraphKernelNodeGetParams",
}
CALLED_ONLY_AFTER_A_FAILURE = {"cuptiGetResultString"}
FAILED_IN_TEST_UNROLLING = {
    "cuGraphExecGetFlags",
    "cuGraphGetEdges_v2",
    "cuGraphNodeSetEnabled",
    "cuLaunchKernel",
}
FUNCTIONS = sorted(
    set(re.findall(r"X\((cu\w+)\)", API_HEADER)) - CALLED_ONLY_AFTER_A_FAILURE - FAILED_IN_TEST_UNROLLING
)

# Replay, a failed launch, both kinds of window, and a graph.
STEPS = [
    "launch kernel=other lazy=0 ffma=7",
    "launch kernel=other threads=4096",
    "stream",
    *["launch ffma=100", "launch ffma=300", "launch kernel=tensor bf16=1024000"] * 12,
    "capture",
    "launch kernel=accumulates stream=1",
    "end_capture with=child",
    "graph times=6",
]
TRUTH = {"other": (1, 14, 0), "plain": (24, 9600, 0), "tensor": (12, 0, 12288000)}


def assert_right_or_unknown(run):
    assert run.said["runs"] == 43
    for kernel in run.report["kernels"]:
        if kernel["name"] not in TRUTH:
            assert kernel["basis"] == "uncounted"
            continue
        launches, fp32, bf16 = TRUTH[kernel["name"]]
        assert kernel["launches"] == launches
        assert kernel["flop"]["tensor_bf16"] in (bf16, None)
        if kernel["flop"]["fp32"] not in (fp32, None):
            assert kernel["relative_error"] > 0
        assert kernel["seconds"] is None or kernel["seconds"] == pytest.approx(launches * 100e-6, rel=0.02)
    if not run.report["kernels"]:
        assert run.report["notes"]


def test_with_no_failure_everything_is_known(fake):
    run = fake(*STEPS)
    assert {
        row["name"]: (row["launches"], row["flop"]["fp32"], row["flop"]["tensor_bf16"])
        for row in run.report["kernels"]
        if row["name"] != "accumulates"
    } == TRUTH


@pytest.mark.parametrize("function", FUNCTIONS)
def test_any_call_can_fail(fake, function):
    symbol = function + "_v2" if function in RENAMED else function
    for first_failure in (1, 2, 3, 5):
        run = fake(*STEPS, env={"FAKE_FAIL": f"{symbol}:{first_failure}"})
        assert first_failure > 1 or f"fake: failed {symbol}" in run.stderr
        assert_right_or_unknown(run)


@pytest.mark.parametrize(
    ("trap", "message"),
    [
        ("denied", "NVreg_RestrictProfilingToAdminUsers=0"),
        ("busy", "another process may hold the counters"),
        ("nan", "values that are not counts"),
        ("unknown_chip", "no metric table for the chip GZ900"),
    ],
)
def test_without_counters_the_times_remain_and_the_cause_is_named(fake, trap, message):
    run = fake(*STEPS, env={"FAKE_TRAP": trap})
    assert_right_or_unknown(run)
    assert message in run.text
    assert run.kernel("plain")["seconds"] == pytest.approx(24 * 100e-6)
    assert run.totals["flop"]["fp32"] is None
    assert run.reasons("plain") == ["no_counters"]


@pytest.mark.parametrize("trap", ["no_records", "zero_times"])
def test_launches_without_times_are_reported(fake, trap):
    run = fake(*STEPS, env={"FAKE_TRAP": trap})
    assert_right_or_unknown(run)
    assert run.kernel("plain")["seconds"] is None
    assert "No time was recorded for 42 launches" in run.text


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"FAKE_TRAP": "second_subscriber"}, "another profiler is attached"),
        ({"FLOPSTAT_CUPTI": "/nowhere/libcupti.so"}, "cannot load FLOPSTAT_CUPTI=/nowhere/libcupti.so"),
    ],
)
def test_measuring_nothing_is_not_an_empty_success(fake, env, message):
    run = fake(*STEPS, env=env)
    assert message in run.text
    assert not run.report["complete"]
    assert run.totals["flop"]["fp32"] is None
