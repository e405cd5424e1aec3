"""A killed program's profile lacks at most its last 5 s."""

import signal
import sys
from pathlib import Path

import pytest

WARM_UP_SECONDS = 20 * 160 * 1e-4  # of the grown bursts


def assert_most_of_seven_seconds(kept):
    print("seconds kept", kept)
    assert 7 - 5 <= kept < 7.5


def test_a_kill_loses_five_seconds_at_most(scenario):
    run = scenario("killed_while_busy", 9, status=-signal.SIGKILL)
    assert not run.report["complete"]
    assert run.said["five_seconds_before"] <= run.totals["launches"] <= run.said["launches"]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("killed_with_a_long_queue", []),
        ("killed_with_a_long_queue", ["--count", "off"]),
        ("killed_behind_a_long_queue", []),
        ("killed_in_a_lazy_load", []),
        ("killed_in_a_lazy_load", ["--count", "off"]),
        ("killed_in_a_copy", ["--replay", "never"]),
        ("killed_in_a_free", []),
        ("killed_with_long_kernels", ["--count", "off"]),
    ],
)
def test_a_kill_keeps_the_ended_part_of_a_long_queue(scenario, name, options):
    run = scenario(name, 7, options=options, status=-signal.SIGKILL)
    assert_most_of_seven_seconds(run.totals["gpu_seconds"])


def test_a_kill_while_pytorch_loads_a_module_behind_a_long_queue(workspace):
    pytest.importorskip("torch")
    run = workspace.profile(
        sys.executable, Path(__file__).parent / "torch_killed.py", 7, status=-signal.SIGKILL
    )
    assert_most_of_seven_seconds(run.totals["gpu_seconds"])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("grown_burst", []),
        ("grown_burst", ["--count", "off"]),
        ("grown_graph", []),
        ("grown_burst_beside_another_thread", ["--count", "off"]),
    ],
)
def test_a_kill_keeps_the_ended_part_of_a_queue_that_has_grown(scenario, name, options):
    run = scenario(name, 7, options=options, status=-signal.SIGKILL)
    assert_most_of_seven_seconds(run.kernel("spin_as_told")["seconds"] - WARM_UP_SECONDS)


def test_a_kill_behind_a_long_kernel_on_another_stream_says_what_is_missing(scenario):
    run = scenario("grown_burst_behind_another_stream", 7, options=["--count", "off"], status=-signal.SIGKILL)
    print("seconds kept", run.kernel("spin_as_told")["seconds"] - WARM_UP_SECONDS)
    assert run.totals["idle_seconds"] is None
    assert "holds back the records" in run.text
