"""Where launches are dense, only some launches are traced."""

import pytest

NO_COUNTERS = ["--counters", "off"]
ROUNDS = 24


def dense(*launches):
    """Bursts with rests between them, which leave the GPU idle."""
    return [*launches, "sleep ms=80"] * ROUNDS


SHORT = "launch ffma=10 us=2 times=1500"
LONGER = "launch kernel=second ffma=30 us=7 times=1500"


def test_times_and_counts_stay_right(probed):
    run = probed(*dense(SHORT, LONGER))
    launches = 1500 * ROUNDS
    assert (
        0.3 * run.totals["launches"]
        < run.totals["untraced_launches"]
        < run.totals["launches"]
        == 2 * launches
    )
    for name, flops, seconds in (("steady", 20, 2e-6), ("second", 60, 7e-6)):
        row = run.kernel(name)
        assert (row["launches"], row["flop"]["fp32"], row["untimed_launches"]) == (
            launches,
            launches * flops,
            0,
        )
        assert row["seconds"] == pytest.approx(launches * seconds, rel=1e-3)
    assert run.totals["busy_seconds"] == pytest.approx(launches * 9e-6, rel=0.01)
    assert "of the launches were traced" in run.text


@pytest.mark.parametrize("counters", ["off", "auto"])
def test_every_copy_is_counted_once_a_graph_has_been_made(fake, counters):
    graph = ["stream", "capture", "launch stream=1", "end_capture"]
    run = fake(
        *graph, *dense(*["launch us=2 times=100", "copy bytes=8"] * 30), options=["--counters", counters]
    )
    assert run.totals["untraced_launches"] > 0
    assert run.totals["transfers"]["to_device"]["copies"] == 30 * ROUNDS


def test_a_change_of_duration_is_within_the_error(fake):
    run = fake(*dense(SHORT), "scale by=3", *dense(SHORT), options=NO_COUNTERS)
    truth = 1500 * ROUNDS * (2e-6 + 6e-6)
    assert run.totals["untraced_launches"] > 0
    assert abs(run.totals["gpu_seconds"] - truth) <= run.totals["seconds_error"] < 0.25 * truth


def test_new_work_and_graphs_are_traced(fake):
    graph = ["stream", "capture", "launch kernel=accumulates us=9 stream=1", "end_capture"]
    late = [SHORT, "launch kernel=other us=50", SHORT, "graph times=5"]
    run = fake(*graph, *dense(SHORT, SHORT), *late, options=NO_COUNTERS)
    assert run.totals["untraced_launches"] > 0
    assert run.kernel("other")["seconds"] == pytest.approx(50e-6)
    assert run.kernel("accumulates")["seconds"] == pytest.approx(45e-6)


def test_each_range_has_its_own_time(fake, workspace):
    steps = dense("push name=a", SHORT, "pop", "scale by=4", "push name=b", SHORT, "pop", "scale by=1")
    assert fake(*steps, options=NO_COUNTERS).totals["untraced_launches"] > 0
    seconds = {row["range"]: row["seconds"] for row in workspace.report("out", "--by", "range")["kernels"]}
    assert seconds == pytest.approx({"a": 1500 * ROUNDS * 2e-6, "b": 1500 * ROUNDS * 8e-6}, rel=1e-3)


def queued_steps(*more):
    """The GPU sets their pace."""
    step = ["launch ffma=10 us=20 times=900", "launch kernel=second ffma=30 us=70 times=100", *more]
    return [*step, "sleep ms=24"] * 70


def test_a_busy_gpu_keeps_its_times_and_steps(probed):
    run = probed("idle us=60000000", *queued_steps(), env={"FAKE_TRAP": "gaps"})
    totals, steady = run.totals, run.report["steady"]
    assert 0.1 * 70_000 < totals["untraced_launches"] < 0.75 * 70_000
    assert (totals["launches"], totals["flop"]["fp32"]) == (70_000, 70 * 24_000)
    assert totals["gpu_seconds"] == pytest.approx(70 * 25e-3, rel=1e-3)
    assert (steady["steps"], steady["step_seconds"]) == (70, pytest.approx(26.5e-3, rel=1e-3))
    assert steady["idle_fraction"] == pytest.approx(1.5 / 26.5, rel=0.02)
    assert "host_bound" not in [each["cause"] for each in run.report["findings"]]


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        (dense("launch us=2 times=700"), []),
        (dense("launch us=300 times=3000"), []),
        (["idle us=60000000", *queued_steps("copy queued=1 bytes=9 us=1000")], []),
        (dense(SHORT, SHORT), ["--trace", "all"]),
    ],
    ids=["a short run", "long kernels", "a busy GPU that waits for copies", "on request"],
)
def test_every_launch_is_traced(fake, steps, options):
    run = fake(*steps, options=[*NO_COUNTERS, *options])
    assert (run.totals["untraced_launches"], run.totals["seconds_error"]) == (0, 0)
    assert run.totals["launches"] >= 700 * ROUNDS
