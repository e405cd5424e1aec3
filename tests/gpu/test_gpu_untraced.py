"""With only some launches traced, the figures are those of a full trace."""

import pytest

NO_COUNTERS = ["--counters", "off"]
STEPS = {
    "dense_graph": 2000,
    "dense_queue": 2000,
    "dense_branches": 2000,
    "dense_growth": 2000,
    "dense_threads": 2000,
    "dense_copies": 2000,
    "dense_queued_copies": 2000,
    "dense_eager": 320,
}


@pytest.mark.parametrize("name", STEPS)
def test_figures_match_a_full_trace(scenario, name):
    full = scenario(name, STEPS[name], options=[*NO_COUNTERS, "--trace", "all"])
    run = scenario(name, STEPS[name], options=NO_COUNTERS)
    totals, step = run.totals, (run.report["steady"] or {}).get("step_seconds", 0)
    print(
        f"{name}: {totals['untraced_launches'] / totals['launches']:.0%} untraced;"
        f" step {run.said['step'] * 1e3:.3f} ms, reported as {step * 1e3:.3f},"
        f" and {full.said['step'] * 1e3:.3f} with a full trace;"
        f" GPU time {totals['gpu_seconds'] / full.totals['gpu_seconds']:.4f} of that,"
        f" busy time {totals['busy_seconds'] / full.totals['busy_seconds']:.4f},"
        f" FLOPs {totals['flop']['fp32'] / run.said['fp32']:.5f} of the truth"
    )
    assert run.said["result"] == full.said["result"]
    assert (totals["launches"], totals["untimed_launches"]) == (full.totals["launches"], 0)
    assert totals["transfers"]["within_device"]["copies"] == STEPS[name]
    assert totals["transfers"]["to_device"]["copies"] == (2 * STEPS[name] if "copies" in name else 0)
    assert totals["flop"]["fp32"] == pytest.approx(run.said["fp32"], rel=1e-3)
    assert totals["gpu_seconds"] == pytest.approx(full.totals["gpu_seconds"], rel=0.03)
    # Another thread's launches can end the sampling.
    assert totals["untraced_launches"] > 0.1 * totals["launches"] or name == "dense_threads"
    if name not in {"dense_threads", "dense_growth"}:
        assert step == pytest.approx(run.said["step"], rel=0.03)


def test_copies_are_traced_while_the_counters_read_a_graph(scenario, workspace):
    log = workspace.folder / "log"
    totals = scenario("dense_copies", 500, options=["--probes", "off"], env={"FLOPSTAT_LOG": str(log)}).totals
    assert "counted: a CUDA graph" in log.read_text()
    assert totals["transfers"]["to_device"]["copies"] == 1000
    assert totals["transfers"]["within_device"]["copies"] == 500
    assert totals["transfers"]["within_device"]["seconds"] < 500 * 10e-6
