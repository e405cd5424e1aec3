"""Probes where the counters are allowed too."""

import pytest

MISCOUNTING = {"FAKE_TRAP": "miscounting_probes"}
BUDGET = ["--budget", "60s"]
# The pauses let both kinds of count come in while it runs.
LONG = ["launch ffma=100 times=400", "totals"] * 8


@pytest.mark.parametrize("replay", ["auto", "always", "never"])
def test_bytes_still_come(probed, replay):
    run = probed("launch ffma=100 times=200", counters="auto", options=["--replay", replay, *BUDGET])
    row = run.kernel("steady")
    assert (run.said["runs"], row["flop"]["fp32"], row["dram_bytes"]) == (200, 40000, 200 * 4000)
    assert row["seconds"] == pytest.approx(200 * 100e-6, rel=0.02)


def test_a_kernel_that_the_counters_must_leave_alone_is_probed(probed):
    run = probed("launch kernel=polls waits=1 ffma=5", "release", counters="auto")
    assert (run.totals["flop"]["fp32"], run.totals["source"]) == (10, "probes")


@pytest.mark.parametrize("trap", ["busy", "mps", "unknown_chip"])
def test_they_stand_in_where_the_counters_fail(probed, trap):
    run = probed("launch ffma=5 times=20", counters="auto", env={"FAKE_TRAP": trap})
    assert (run.said["runs"], run.totals["flop"]["fp32"], run.totals["source"]) == (20, 200, "probes")


def test_exact_leaves_it_to_the_counters(probed):
    run = probed("launch ffma=5 times=3", counters="auto", options=["--count", "exact"])
    assert (run.probed, run.totals["flop"]["fp32"], run.totals["source"]) == ({}, 30, "counters")


def test_the_counters_keep_off_a_graph_with_probes(probed):
    graph = ["stream", "capture", "launch kernel=steered ffma=5 stream=1", "end_capture", "graph times=200"]
    run = probed(*graph, counters="auto", options=BUDGET)
    assert (run.said["runs"], run.totals["flop"]["fp32"]) == (200, 2000)


def test_counters_that_agree_leave_them_on(probed):
    run = probed(*LONG, counters="auto", options=BUDGET)
    assert (run.totals["flop"]["fp32"], run.totals["source"]) == (640000, "probes")


def test_counters_that_disagree_turn_them_off(probed):
    run = probed(*LONG, counters="auto", options=BUDGET, env=MISCOUNTING)
    assert run.probed["steady"] > 0
    assert (run.totals["flop"]["fp32"], run.totals["source"]) == (640000, "counters")


def test_the_disagreement_is_reported(probed):
    run = probed(*LONG, counters="auto", options=BUDGET, env=MISCOUNTING)
    assert "counted otherwise with probes than with the counters" in run.text


def test_it_holds_for_the_kernels_nodes_too(probed):
    graph = ["stream", "capture", "launch ffma=100 stream=1", "end_capture", "graph times=100"]
    run = probed(*graph, *LONG, counters="auto", options=BUDGET, env=MISCOUNTING)
    assert run.totals["flop"]["fp32"] in (640000, 660000, None)
