"""FLOPs by source line."""

import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("counters", ["auto", "off"])
def test_a_triton_products_flops_sit_on_its_dot_line(workspace, gpu, counters):
    pytest.importorskip("triton")
    if gpu != 9:
        pytest.skip("probes need Hopper")
    program = Path(__file__).parent / "triton_lines.py"
    run = workspace.profile(sys.executable, program, options=["--counters", counters], timeout=120)
    rows = workspace.report("out", "--by", "source", "--kernel", "attend")["kernels"]
    products = [row for row in rows if row["flop_at_most"]["tensor_bf16"]]
    assert {row["name"]: row["flop"]["tensor_bf16"] for row in products} == run.said
    assert all("tl.dot(" in row["text"] for row in products)
    assert sum(row["flop"]["fp32"] for row in rows) == run.kernel("attend")["flop"]["fp32"]
