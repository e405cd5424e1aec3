"""A graph that the GPU waits for is traced only in some replays."""

from collections import Counter

import pytest

GRAPH = [
    "stream",
    "capture",
    "launch stream=1 ffma=10 us=10 times=150",
    "launch stream=1 kernel=second ffma=30 us=20 times=50",
    "end_capture",
]
SECONDS, FLOPS = 150 * 10e-6 + 50 * 20e-6, 2 * (150 * 10 + 50 * 30)
IN_STEPS = "graph times=400 gap_ms=4"


@pytest.mark.parametrize("counters", ["off", "auto"])
def test_counts_times_and_steps_stay_right(probed, counters):
    run = probed(*GRAPH, IN_STEPS, counters=counters)
    totals = run.totals
    assert 0.2 * 200 * 400 < totals["untraced_launches"] < 200 * 300
    assert (totals["launches"], totals["flop"]["fp32"], totals["untimed_launches"]) == (
        80_000,
        400 * FLOPS,
        0,
    )
    assert totals["gpu_seconds"] == pytest.approx(400 * SECONDS, rel=1e-3)
    assert totals["busy_seconds"] == pytest.approx(400 * SECONDS, rel=0.01)
    assert run.report["steady"]["steps"] == pytest.approx(400, abs=1)


def test_launches_between_them_are_traced(probed):
    run = probed(*GRAPH, IN_STEPS, *["graph gap_ms=4", "launch kernel=mixed ffma=1 us=7"] * 50)
    row = run.kernel("mixed")
    assert run.totals["untraced_launches"] % 200 == 0 < run.totals["untraced_launches"]
    assert (row["launches"], row["untimed_launches"], row["seconds"]) == (50, 0, pytest.approx(350e-6))


def test_a_change_of_duration_is_within_the_error(fake):
    run = fake(*GRAPH, IN_STEPS, "scale by=1.3", IN_STEPS, options=["--counters", "off"])
    truth = 400 * SECONDS * 2.3
    assert run.totals["untraced_launches"] > 0
    assert abs(run.totals["gpu_seconds"] - truth) <= run.totals["seconds_error"] < 0.1 * truth


def test_each_range_has_its_own_time(fake, workspace):
    steps = ["push name=a", IN_STEPS, "pop", "scale by=1.3", "push name=b", "graph times=9 gap_ms=4", "pop"]
    assert fake(*GRAPH, *steps, options=["--counters", "off"]).totals["untraced_launches"] > 0
    seconds = Counter()
    for row in workspace.report("out", "--by", "range")["kernels"]:
        seconds[row["range"]] += row["seconds"]
    assert seconds == pytest.approx({"a": 400 * SECONDS, "b": 9 * 1.3 * SECONDS}, rel=1e-3)


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        ([*GRAPH, IN_STEPS], ["--trace", "all"]),
        ([*GRAPH, "graph times=90 gap_ms=10"], []),
        ([*GRAPH, "idle us=60000000", IN_STEPS], []),
        ([*GRAPH[:-1], "launch stream=1 kernel=steered ffma=1", "end_capture with=host", IN_STEPS], []),
    ],
    ids=["asked", "short", "queued", "probed"],
)
def test_every_replay_is_traced(probed, steps, options):
    totals = probed(*steps, options=options).totals
    assert (totals["untraced_launches"], totals["launches"] >= 18_000) == (0, True)
