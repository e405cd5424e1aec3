"""Of a graph with brief nodes that keeps repeating itself, only some launches are traced."""

from collections import Counter

import pytest

NO_COUNTERS = ["--counters", "off"]
REAL_TIME = {"FAKE_TRAP": "real_time"}
NODES = [
    "stream",
    "capture",
    "launch stream=1 ffma=10 us=10 times=150",
    "launch stream=1 kernel=second ffma=30 us=20 times=50",
]
GRAPH = [*NODES, "end_capture"]
WITH_A_PROBED_NODE = [*NODES, "launch stream=1 kernel=steered ffma=1 us=10", "end_capture with=host"]
SECONDS, FLOPS = 150 * 10e-6 + 50 * 20e-6, 2 * (150 * 10 + 50 * 30)
IN_STEPS = "graph times=600 wait=1"
QUEUED = ["graph times=150", "wait"] * 4
# With the GPU's clock far ahead, no time depends on the host's speed.
AHEAD = "idle us=60000000"
FAR_BEHIND = [AHEAD, *["graph times=100", "sleep ms=250"] * 6]


def untraced_replays(run):
    return run.totals["untraced_launches"] / 200


@pytest.mark.parametrize("launches", [[IN_STEPS], QUEUED], ids=["in steps", "queued"])
@pytest.mark.parametrize("counters", ["off", "auto"])
def test_counts_times_and_steps_stay_right(probed, counters, launches):
    run = probed(*GRAPH, *launches, counters=counters, env=REAL_TIME)
    totals = run.totals
    assert 100 < untraced_replays(run) < 500
    assert (totals["launches"], totals["untimed_launches"]) == (120_000, 0)
    assert totals["flop"]["fp32"] == 600 * FLOPS
    assert totals["gpu_seconds"] == pytest.approx(600 * SECONDS, rel=1e-3)
    assert totals["busy_seconds"] == pytest.approx(600 * SECONDS, rel=0.02)
    assert run.report["steady"]["steps"] == pytest.approx(600, abs=1)
    assert "of the launches were traced" in run.text


def test_the_step_is_that_of_the_untraced_launches(probed):
    launches = ["graph times=300", "sleep ms=250"] * 6
    run = probed(*GRAPH, AHEAD, *launches, env={"FAKE_TRAP": "slow_tracing"})
    assert untraced_replays(run) > 900
    assert run.report["steady"]["step_seconds"] == pytest.approx(SECONDS, rel=1e-3)


def test_launches_between_them_are_traced(probed):
    run = probed(*GRAPH, IN_STEPS, *["graph wait=1", "launch kernel=mixed ffma=1 us=7"] * 50, env=REAL_TIME)
    row = run.kernel("mixed")
    assert untraced_replays(run) > 100
    assert (row["launches"], row["untraced_launches"], row["seconds"]) == (50, 0, pytest.approx(350e-6))


def test_copies_are_counted_in_every_launch(probed):
    run = probed(*NODES, "end_capture with=copy", IN_STEPS, env=REAL_TIME)
    to_host = run.totals["transfers"]["to_host"]
    assert untraced_replays(run) > 100
    assert (to_host["copies"], to_host["bytes"]) == (600, 600 * 4096)
    assert to_host["seconds"] == pytest.approx(600 * 30e-6)


@pytest.mark.parametrize("thread", ["", "on=loader"])
def test_so_are_those_between_launches(probed, thread):
    steps = ["graph wait=1", f"copy bytes=100 {thread}"] * 50
    run = probed(*GRAPH, IN_STEPS, *steps, env=REAL_TIME)
    to_device = run.totals["transfers"]["to_device"]
    assert untraced_replays(run) > 100
    assert (to_device["copies"], to_device["bytes"]) == (50, 5000)


def test_and_those_of_a_thread_that_copies_all_the_time(probed):
    run = probed(*GRAPH, "keep_copying times=3000", IN_STEPS, "join", env=REAL_TIME)
    assert untraced_replays(run) > 100
    assert run.totals["transfers"]["to_device"]["copies"] == 3000


def test_nodes_that_are_always_probed_stay_exact(probed):
    run = probed(*WITH_A_PROBED_NODE, IN_STEPS, "scale by=1.01", "graph times=50 wait=1", env=REAL_TIME)
    row = run.kernel("steered")
    assert row["untraced_launches"] > 100
    assert (row["launches"], run.probed["steered"]) == (650, 650)
    assert run.totals["flop"]["fp32"] == pytest.approx((600 + 50.5) * (FLOPS + 2), rel=1e-3)


@pytest.mark.parametrize("scale", [0.3, 2])
def test_a_lasting_change_is_followed_from_its_first_launch(fake, scale):
    run = fake(*GRAPH, *FAR_BEHIND, f"scale by={scale}", "graph times=200", options=NO_COUNTERS)
    assert untraced_replays(run) > 100
    assert run.totals["gpu_seconds"] == pytest.approx((600 + 200 * scale) * SECONDS, rel=1e-3)


@pytest.mark.parametrize("scale", [0.3, 2])
def test_work_that_changes_with_it_is_counted(probed, scale):
    run = probed(*GRAPH, *FAR_BEHIND, f"scale by={scale}", *["graph times=20", "sleep ms=50"] * 10)
    assert untraced_replays(run) > 100
    within = min(run.totals["relative_error"], 0.05)
    assert run.totals["flop"]["fp32"] == pytest.approx((600 + 200 * scale) * FLOPS, rel=within)


def test_one_slow_launch_is_within_the_error(fake):
    steps = [*GRAPH, *FAR_BEHIND, "scale by=30", "graph", "scale by=1", "graph times=99"]
    totals = fake(*steps, options=NO_COUNTERS).totals
    assert abs(totals["gpu_seconds"] - 729 * SECONDS) <= totals["seconds_error"] + 1e-4 < 100 * SECONDS


def test_each_range_has_its_own_time(fake, workspace):
    steps = ["push name=a", IN_STEPS, "pop", "scale by=1.03", "push name=b", "graph times=9 wait=1", "pop"]
    assert untraced_replays(fake(*GRAPH, *steps, options=NO_COUNTERS, env=REAL_TIME)) > 100
    seconds = Counter()
    for row in workspace.report("out", "--by", "range")["kernels"]:
        seconds[row["range"]] += row["seconds"]
    assert seconds == pytest.approx({"a": 600 * SECONDS, "b": 9 * 1.03 * SECONDS}, rel=1e-3)


def test_a_changed_node_is_traced_again(probed):
    steps = [*NODES, "end_capture keep=1", IN_STEPS, "set_node node=0 ffma=1010", "graph times=50 wait=1"]
    run = probed(*steps, env=REAL_TIME)
    assert untraced_replays(run) > 100
    assert run.totals["flop"]["fp32"] == pytest.approx(650 * FLOPS + 50 * 2000)


def test_a_capture_survives(probed):
    run = probed(*GRAPH, IN_STEPS, "capture", "launch stream=1", "sleep ms=500", "end_capture", env=REAL_TIME)
    assert untraced_replays(run) > 100
    assert (run.totals["launches"], run.totals["untimed_launches"]) == (120_000, 0)


def test_they_are_filed_before_a_reset(probed):
    run = probed(*GRAPH, IN_STEPS, "reset", "sleep ms=300", env=REAL_TIME)
    assert untraced_replays(run) > 100
    assert (run.totals["launches"], run.totals["untimed_launches"]) == (120_000, 0)


@pytest.mark.parametrize("function", ["cuEventRecord", "cuEventElapsedTime_v2"])
def test_launches_that_events_fail_to_time_are_still_counted(probed, function):
    run = probed(*WITH_A_PROBED_NODE, IN_STEPS, env=REAL_TIME | {"FAKE_FAIL": f"{function}:601"})
    assert f"fake: failed {function}" in run.stderr
    assert (run.totals["launches"], run.totals["flop"]["fp32"]) == (
        600 * 201,
        pytest.approx(600 * (FLOPS + 2)),
    )


def test_launches_before_a_capture_that_never_ends_are_counted(probed):
    run = probed(*WITH_A_PROBED_NODE, IN_STEPS, "capture", env=REAL_TIME)
    assert untraced_replays(run) > 100
    assert run.totals["launches"] == 600 * 201


@pytest.mark.parametrize("eager", [100, 300])
def test_steps_of_a_graph_and_many_other_launches_are_found(fake, eager):
    step = ["graph", f"launch stream=1 kernel=mixed ffma=1 us=10 times={eager}"]
    run = fake(*GRAPH, AHEAD, *[*step * 8, "idle us=10000", "sleep ms=40"] * 50, options=NO_COUNTERS)
    untraced = {name: run.kernel(name)["untraced_launches"] > 0 for name in ("second", "mixed")}
    assert untraced["second" if eager < 200 else "mixed"]
    assert run.report["steady"]["step_seconds"] == pytest.approx(SECONDS + eager * 10e-6, rel=0.02)


@pytest.mark.parametrize(
    ("steps", "options", "env"),
    [
        ([*GRAPH, IN_STEPS], ["--trace", "all"], {}),
        ([*GRAPH, "graph times=100 wait=1"], [], {}),
        (["stream", "capture", "launch stream=1 us=50 times=60", "end_capture", IN_STEPS], [], {}),
        ([*GRAPH, "scale by=9", "graph times=130 wait=1"], [], {}),
        ([*GRAPH, *["scale by=1", "graph wait=1", "scale by=1.5", "graph wait=1"] * 200], [], {}),
        ([*GRAPH, IN_STEPS], [], {"FAKE_FAIL": "cuEventRecord"}),
    ],
    ids=["asked", "short", "few nodes", "long nodes", "erratic", "no events"],
)
def test_every_launch_is_traced(fake, steps, options, env):
    totals = fake(*steps, options=[*NO_COUNTERS, *options], env=REAL_TIME | env).totals
    assert (totals["untraced_launches"], totals["untimed_launches"]) == (0, 0)
    assert totals["launches"] >= 20_000
