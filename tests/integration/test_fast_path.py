"""Launches like earlier ones pass the session's lock. None may be lost, or filed as another."""

import pytest
from test_stretches import SHORT, dense


@pytest.mark.parametrize("counters", ["off", "auto"])
def test_many_threads_lose_no_launch(probed, counters):
    run = probed(*["launch ffma=10 us=1 times=4000 launchers=6", "sleep ms=30"] * 3, counters=counters)
    row = run.kernel("steady")
    assert (row["launches"], row["flop"]["fp32"], row["untimed_launches"]) == (72000, 72000 * 20, 0)


def test_other_arguments_are_other_work(probed):
    run = probed(*["launch ffma=10 us=5 times=50", "launch ffma=700 us=5 times=30"] * 20)
    assert run.totals["flop"]["fp32"] == 2 * 20 * (50 * 10 + 30 * 700)


def test_more_calls_than_the_queue_holds(probed):
    run = probed(*["sgemm m=64 n=32 k=16 us=2"] * 6000)
    assert run.totals["useful_flop"]["fp32"] == 6000 * 2 * 64 * 32 * 16


def test_a_start_and_a_stop_take_effect_at_once_in_every_thread(probed):
    same = "launch ffma=10 us=5 times=100 on=worker"
    run = probed(*[same, "start", same, "stop"] * 3, same, options=["--profile-from-start", "off"])
    assert (run.totals["launches"], run.totals["flop"]["fp32"]) == (300, 300 * 20)
    assert "left out: 400." in run.text


def test_launches_are_skipped_exactly(probed):
    run = probed("launch ffma=10 us=5 times=1000", options=["--launch-skip", "777"])
    assert run.totals["launches"] == 223


def test_a_launch_outside_the_range_is_left_out(probed):
    same = "launch ffma=10 us=5 times=100"
    run = probed(*[same, "push name=a", same, "pop"] * 3, options=["--range", "a"])
    assert run.totals["launches"] == 300


def test_changing_sizes_are_sampled_where_the_host_sets_the_pace(probed):
    sizes = range(1000, 1400)
    sweep = [f"launch kernel=second blocks={size} ffma={size * 32} us=3 times=4" for size in sizes]
    run = probed(*sweep[:40], "sleep ms=600", *dense(SHORT, SHORT), *sweep[40:])
    row = run.kernel("second")
    truth = sum(4 * 2 * 32 * size for size in sizes)
    assert row["launches"] == 4 * len(sizes)
    assert abs(truth / row["flop"]["fp32"] - 1) <= row["relative_error"] < 0.1
    assert run.probed["second"] < len(sizes) / 2
