"""The frameworks' own profilers, beside flopstat."""

import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize(("when", "teardown"), [("before", 0), ("after", 0), ("after", 1)])
def test_torch_profiler_records_what_it_does_alone(workspace, gpu, when, teardown):
    pytest.importorskip("torch")
    if gpu != 9:
        pytest.skip("it knows the names of Hopper's kernels")
    program = [sys.executable, HERE / "torch_profiler.py", when]
    alone = workspace.run(*program).said
    run = workspace.profile(*program, env={"TEARDOWN_CUPTI": teardown})
    for name, value in alone.items():
        assert run.said[name] == pytest.approx(value, rel=0.05 if name.endswith("_us") else 0), name
    assert (run.said["first_in_order"], run.said["second_in_order"]) == (20, 40)
    product = run.kernel("nvjet")
    assert (run.report["complete"], product["launches"]) == (True, run.said["products"])
    assert product["useful_flop"]["tensor_bf16"] == run.said["products"] * 2 * 4096**3
    assert (run.totals["untimed_launches"], run.totals["counted_fraction"]) == (0, pytest.approx(1))


@pytest.mark.parametrize("when", ["before", "after"])
def test_jaxs_profiler_gives_way(workspace, when):
    pytest.importorskip("jax")
    env = {"XLA_FLAGS": "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false"}
    run = workspace.profile(sys.executable, HERE / "jax_profiler.py", when, env=env)
    product = run.report["kernels"][0]
    assert (run.report["complete"], product["launches"]) == (True, run.said["products"])
    assert 1 <= product["flop"]["tensor_bf16"] / run.said["tensor_bf16"] <= 1.1  # tiles are padded
