"""What limits a kernel, and the run's copies."""

import sys

import pytest


def test_kernels_with_a_known_limit_get_that_verdict(workspace, scenario):
    run = scenario("bounds", 30)
    triad, adds, cached = map(run.kernel, ["stream_triad", "add_only", "reread"])
    assert (triad["bound"], triad["roof"]) == ("memory", "dram")
    assert triad["percent_of_roof"] > 85
    assert adds["bound"] == "compute"
    assert 90 < adds["percent_of_roof"] < 102
    assert adds["percent_of_peak"] == pytest.approx(50, abs=5)
    assert (cached["bound"], cached["roof"]) == ("memory", "l2")
    assert run.kernel("one_block")["bound"] == "parallelism"
    assert run.kernel("pointer_chase")["bound"] == "latency"
    assert "too long" not in run.text
    details = workspace.run(workspace.flopstat, "report", "out", "--details")
    assert "FP64 in mostly FP32 work: workloads::stray_double." in " ".join(details.stdout.split())


def test_a_large_product_is_bound_by_compute(workspace):
    program = (
        "import torch; a = torch.randn(8192, 8192, device='cuda').bfloat16(); [a @ a for _ in range(50)]"
    )
    pytest.importorskip("torch")
    product = workspace.profile(sys.executable, "-c", program).report["kernels"][0]
    assert product["flop"]["tensor_bf16"] >= 50 * 2 * 8192**3
    assert product["bound"] == "compute"


@pytest.mark.parametrize("replayable", [True, False])
def test_every_copy_is_seen_and_none_of_flopstats_own(scenario, replayable):
    run = scenario("copies", 50, replayable)
    transfers = run.totals["transfers"]
    for route in ["to_device", "to_host"]:
        assert (transfers[route]["copies"], transfers[route]["bytes"]) == (50, run.said[route])
    assert transfers["within_device"]["copies"] == 0
    assert 70 < transfers["to_device"]["percent_of_bus"] < 110
    assert run.totals["flop"]["fp32"] == run.said["fp32"]
