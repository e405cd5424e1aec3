"""Whatever CUPTI does, the program is unharmed and each figure is right or unknown."""

import re
import shutil
from pathlib import Path

import pytest

API_HEADER = (Path(__file__).parents[2] / "injection" / "cuda" / "api.hpp").read_text()
WITHOUT_PROBES = re.sub(r"_FOR_PROBES\(X\).*?\n\n", "", API_HEADER, flags=re.DOTALL)
RENAMED = {
    "cuCtxPopCurrent",
    "cuCtxPushCurrent",
    "cuDeviceTotalMem",
    "cuEventDestroy",
    "cuGraphKernelNodeGetParams",
}
CALLED_ONLY_AFTER_A_FAILURE = {"cuptiGetResultString", "cuptiUnsubscribe", "cuMemGetInfo"}
FAILED_IN_OTHER_TESTS = {
    "cuEventElapsedTime",
    "cuEventRecord",
    "cuGreenCtxGetDevResource",
    "cuLaunchCooperativeKernel",
    "cuLaunchKernelEx",
    "cuStreamGetGreenCtx",
    "cuGraphExecGetFlags",
    "cuGraphGetEdges_v2",
    "cuGraphNodeSetEnabled",
    "cuLaunchKernel",
}
FUNCTIONS = sorted(
    set(re.findall(r"X\((cu\w+)\)", WITHOUT_PROBES)) - CALLED_ONLY_AFTER_A_FAILURE - FAILED_IN_OTHER_TESTS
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
        assert kernel["flop"]["fp32"] in (fp32, None)
        assert kernel["seconds"] is None or kernel["seconds"] == pytest.approx(launches * 100e-6, rel=0.02)
    assert run.totals["launches"] == 43 or (run.totals["launches"] == 0 and run.report["notes"])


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
        ("busy", "dcgmi profile --pause"),
        ("no_ranges", "another process may hold the counters"),
        ("mps", "under MPS; run without it"),
        ("full", "memory is nearly full; leave some free"),
        ("nan", "values that are not counts"),
        ("unknown_chip", "No counters: cuptiProfilerHostInitialize gave"),
    ],
)
def test_without_counters_the_times_remain_and_the_cause_is_named(fake, trap, message):
    run = fake(*STEPS, env={"FAKE_TRAP": trap})
    assert_right_or_unknown(run)
    assert message in run.text
    assert run.kernel("plain")["seconds"] == pytest.approx(24 * 100e-6)
    assert run.totals["flop"]["fp32"] is None
    assert run.reasons("plain") == ["no_counters"]


@pytest.mark.parametrize("function", ["cuptiGetResultString", "cuMemGetInfo_v2"])
def test_the_calls_that_explain_a_failure_can_fail_too(fake, function):
    run = fake(*STEPS, env={"FAKE_TRAP": "full", "FAKE_FAIL": function})
    assert f"fake: failed {function}" in run.stderr
    assert_right_or_unknown(run)
    assert "Counting stopped" in run.text


def test_a_graph_that_is_refused_the_counters_names_the_remedy(fake):
    run = fake(
        "stream", "capture", "launch stream=1", "end_capture", "graph times=50", env={"FAKE_TRAP": "busy"}
    )
    assert (run.totals["flop"]["fp32"], "dcgmi profile --pause" in run.text) == (None, True)


@pytest.fixture
def old_cupti(workspace):
    (library,) = workspace.bin.parent.glob("tests/fake/old/libcupti.so.*")
    return library


def test_a_cupti_of_the_drivers_version_comes_before_the_programs_older_one(workspace, old_cupti):
    run = workspace.profile("env", f"LD_PRELOAD={old_cupti}", workspace.bin / "fake_program", *STEPS)
    assert run.kernel("plain")["flop"]["fp32"] == TRUTH["plain"][1]


def test_the_first_cupti_13_is_passed_over_for_a_later_one(fake, workspace):
    later = workspace.folder / "later"
    shutil.copytree(workspace.bin.parent / "tests" / "fake", later)
    run = fake(*STEPS, env={"FAKE_TRAP": "racy_cupti", "FLOPSTAT_CUPTI_PATH": later, "FLOPSTAT_LOG": "log"})
    assert f"uses {later}/libcupti" in (workspace.folder / "log").read_text()
    assert run.kernel("plain")["flop"]["fp32"] == TRUTH["plain"][1]


def test_with_no_later_one_it_is_never_flushed_beside_a_launch(fake, workspace):
    (library,) = workspace.bin.parent.glob("tests/fake/libcupti.so.*")
    env = {"FAKE_TRAP": "racy_cupti", "FLOPSTAT_CUPTI": library}
    run = fake("stream", "launch ffma=1 us=1 times=1000 launchers=2", env=env)
    assert (run.totals["flop"]["fp32"], run.totals["untimed_launches"]) == (4000, 0)


def test_another_profiler_that_takes_the_records_is_named(fake):
    run = fake("launch ffma=1 times=20", "sleep ms=500", "take_records", "launch ffma=1 times=20")
    assert (run.totals["launches"], run.totals["flop"]["fp32"]) == (40, 80)
    assert run.totals["untimed_launches"] > 0
    assert "If the program uses another profiler" in run.text


@pytest.mark.parametrize("pause", [0, 600])
def test_another_profiler_that_shuts_cupti_down_is_named(fake, pause):
    run = fake("launch ffma=1 times=20", "sleep ms=900", "finalize", f"sleep ms={pause}", "launch times=20")
    assert (run.said["runs"], run.totals["launches"], run.report["complete"]) == (40, 20, False)
    assert "CUPTI was shut down" in run.text


def test_a_driver_that_is_slow_to_start_is_not_taken_for_a_shutdown(fake):
    run = fake("launch ffma=1 times=20", env={"FAKE_TRAP": "slow_init"})
    assert (run.report["complete"], run.totals["flop"]["fp32"]) == (True, 40)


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
