"""Real frameworks' work goes to its modules and lines, and the Python API counts it."""

import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
HEAD, BODY = 32003 * 2048, 4 * 2048 * (2 * 2048 + 2 * 512 + 3 * 5632)


def test_the_head_of_a_llama_has_its_share_of_the_products(workspace):
    pytest.importorskip("transformers")
    run = workspace.profile(sys.executable, ROOT / "bench" / "llama.py", "train", 8, timeout=240)
    rows = workspace.report("out", "--by", "module")["kernels"]
    useful = {row["name"]: row["useful_flop"]["tensor_bf16"] or 0 for row in rows}
    products = sum(flop for name, flop in useful.items() if name.endswith(("_proj", "lm_head")))
    assert useful["lm_head"] / products == pytest.approx(HEAD / (HEAD + BODY), rel=0.01)
    assert ("misaligned", "lm_head") in [
        (each["cause"], each["where"]) for each in run.report["findings"][:3]
    ]


@pytest.mark.parametrize("way", ["ddp", "compiled", "graphed"])
def test_each_block_of_a_training_loop_has_its_products(workspace, way):
    pytest.importorskip("torch")
    run = workspace.profile(sys.executable, Path(__file__).with_name("torch_loop.py"), way, timeout=240)
    rows = workspace.report("out", "--by", "module")["kernels"]
    useful = {row["name"].removesuffix(" (compiled)"): row["useful_flop"]["tensor_bf16"] for row in rows}
    assert {name: flop for name, flop in useful.items() if flop} == pytest.approx(run.said, rel=0.01)


def test_numbas_kernel_has_its_line_and_its_flops(workspace):
    pytest.importorskip("numba.cuda")
    run = workspace.profile(sys.executable, Path(__file__).with_name("numba_axpy.py"), timeout=120)
    rows = workspace.report("out", "--by", "line")["kernels"]
    assert {row["name"]: row["flop"]["fp32"] for row in rows} == {"numba_axpy.py:18": run.said["fp32"]}


def test_cupys_kernels_have_their_lines(workspace):
    pytest.importorskip("cupy")
    workspace.profile(sys.executable, Path(__file__).with_name("cupy_chain.py"))
    rows = workspace.report("out", "--by", "line")["kernels"]
    assert rows
    assert all(row["name"].startswith("cupy_chain.py:") for row in rows)


def test_nvccs_stubs_are_no_callers(workspace):
    workspace.profile(workspace.bin / "small_kernels")
    assert [row["name"] for row in workspace.report("out", "--by", "line")["kernels"]] == ["main"]


@pytest.mark.parametrize("first", ["", "flopstat.attach()"])
def test_the_python_api_counts_a_product_exactly(workspace, python_package, first):
    pytest.importorskip("torch")
    program = f"""
import flopstat, torch
{first}
a = torch.ones(4096, 4096, device="cuda", dtype=torch.bfloat16)
a @ a
for name in ("first", "second"):
    with flopstat.profile() as p:
        a @ a
    a @ a
    print(name, p.flop["tensor_bf16"])
    print("useful_" + name, p.useful_flop["tensor_bf16"])
"""
    run = workspace.run(sys.executable, "-c", program, timeout=120)
    assert run.said == dict.fromkeys(["first", "second", "useful_first", "useful_second"], 2 * 4096**3)


def test_replays_between_the_python_apis_profiles_add_no_time(workspace, python_package):
    pytest.importorskip("torch")
    program = """
import flopstat, torch
flopstat.attach()
a = torch.ones(1 << 25, device="cuda")
a.sin_()
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    for _ in range(100):
        a.sin_()
for index in range(6):
    graph.replay()
    torch.cuda.synchronize()
    with flopstat.profile() as p:
        for _ in range(4):
            graph.replay()
    print(f"seconds_{index}", p.gpu_seconds)
"""
    seconds = list(workspace.run(sys.executable, "-c", program, timeout=120).said.values())
    assert seconds == pytest.approx([seconds[0]] * 6, rel=0.05)
