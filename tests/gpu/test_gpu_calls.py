"""Library calls give the FLOPs on paper, with the counters and without."""

import sys
from pathlib import Path

import pytest

PROGRAM = Path(__file__).parent / "library_calls.py"
NEEDS = {"resnet": "torchvision", "cupy": "cupy"}


@pytest.mark.parametrize("counters", ["auto", "off"])
@pytest.mark.parametrize("name", ["products", "graph", "lstm", "attention", "resnet", "fft", "cupy"])
def test_useful_flops_are_those_on_paper(workspace, gpu, name, counters):
    pytest.importorskip(NEEDS.get(name, "torch"))
    if gpu != 9.0 and name in {"products", "attention"}:
        pytest.skip("its precisions are Hopper's")
    run = workspace.profile(sys.executable, PROGRAM, name, options=["--counters", counters], timeout=120)
    useful = {precision: flop for precision, flop in run.totals["useful_flop"].items() if flop}
    assert useful == pytest.approx(run.said, rel=1e-9)
    for precision, flop in run.said.items():
        assert run.totals["flop"][precision] >= 0.99 * flop


@pytest.mark.parametrize("counters", ["auto", "off"])
def test_a_jax_scan_has_the_flops_on_paper(workspace, gpu, counters):
    pytest.importorskip("jax")
    if gpu != 9.0:
        pytest.skip("XLA's own products need probes")
    env = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    program = PROGRAM.with_name("jax_scan.py")
    run = workspace.profile(sys.executable, program, options=["--counters", counters], env=env, timeout=120)
    # The autotuner's launches are in other rows.
    products = [row["flop"]["tensor_bf16"] or 0 for row in run.report["kernels"] if row["launches"] >= 1000]
    assert sum(products) == pytest.approx(run.said["tensor_bf16"], rel=0.01)
