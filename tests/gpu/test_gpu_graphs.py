import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
EXACT = ["--count", "exact"]


@pytest.fixture(autouse=True)
def without_probes(workspace):
    """As on GPUs that have none."""
    workspace.env["FLOPSTAT_PROBES"] = "off"


def result_after(rounds):
    value = 0
    for _ in range(rounds):
        value = (value + 1) * 3 % 2**32
    return value


def test_nodes_take_the_counts_of_their_warm_up(scenario):
    run = scenario("warm_graph", 200)
    assert run.said["result"] == result_after(201)
    assert (run.totals["launches"], run.totals["flop"]["fp32"]) == (4 * 201, run.said["fp32"])


def test_a_node_that_is_changed_takes_its_new_counts(scenario):
    run = scenario("updated_graph", 50)
    assert run.totals["flop"]["fp32"] == run.said["fp32"]


def test_nodes_never_launched_alone_are_counted_one_by_one(scenario):
    run = scenario("cold_graph", 200)
    assert run.said["result"] == result_after(200)
    assert (run.totals["launches"], run.totals["flop"]["fp32"]) == (4 * 200, run.said["fp32"])
    assert run.totals["untimed_launches"] == 0
    assert [run.kernel(name)["flop"]["fp16"] for name in ("times_three", "plus_one")] == [0, 0]


def test_without_replay_such_nodes_are_unknown(scenario):
    run = scenario("cold_graph", 20, options=["--replay", "never"])
    assert run.reasons("chain") == ["graph"]


@pytest.mark.parametrize(
    ("name", "repeats"), [("cold_graph", 200), ("updated_graph", 10), ("growing_graph", 10)]
)
def test_count_exact_counts_every_node(scenario, name, repeats):
    run = scenario(name, repeats, options=EXACT, timeout=120)
    assert (run.totals["basis"], run.totals["flop"]["fp32"]) == ("exact", run.said["fp32"])


def test_a_graph_run_node_by_node_computes_the_same(workspace):
    workspace.profile(
        "sh", "-c", '"$0" cold_graph 20 >> results', workspace.bin / "gpu_workloads", options=EXACT
    )
    results = [line for line in (workspace.folder / "results").read_text().splitlines() if "result" in line]
    assert results == [f"result {result_after(20)}"] * 3


def test_a_graph_that_grows_is_marked_as_changed(scenario):
    run = scenario("growing_graph", 200)
    assert (run.kernel("rounds_from_memory")["flop"]["fp32"], run.totals["launches"]) == (None, 403)
    assert run.reasons("rounds_from_memory") == ["graph_changed"]


def test_thirty_graphs_beside_too_much_memory_to_replay(workspace):
    pytest.importorskip("torch")
    program = [sys.executable, HERE / "torch_programs.py"]
    once = workspace.profile(*program, "sizes_once", options=["--replay", "always"])
    assert once.totals["basis"] == "exact"
    truth = 101 * once.totals["flop"]["tensor_bf16"]
    counted = workspace.profile(*program, "sizes").totals["flop"]["tensor_bf16"]
    print("counted / true", counted / truth)
    assert counted == pytest.approx(truth, rel=0.01)


def test_the_graph_that_torch_compile_makes(workspace):
    pytest.importorskip("torch")
    run = workspace.profile(sys.executable, HERE / "torch_programs.py", "compiled", timeout=180)
    assert 0.99 <= run.totals["flop"]["tensor_bf16"] / run.said["tensor_bf16"] <= 1.1  # tiles are padded


def test_a_captured_training_step_counts_as_the_eager_one(workspace):
    pytest.importorskip("torch")
    program = HERE.parents[1] / "bench" / "train_gpt.py"
    eager = workspace.profile(sys.executable, program, 23, timeout=120)  # the other warms up three times
    graph = workspace.profile(sys.executable, program, 20, "graph", timeout=120)
    assert eager.totals["flop"]["tensor_bf16"] == pytest.approx(23 * 1.3544e13, rel=0.1)
    assert graph.totals["flop"]["tensor_bf16"] == pytest.approx(eager.totals["flop"]["tensor_bf16"], rel=0.01)
    truth = {kernel["symbol"]: kernel["flop"]["tensor_bf16"] for kernel in eager.report["kernels"]}
    longest = graph.report["kernels"][:10]
    assert (len(longest), sum(kernel["flop"]["tensor_bf16"] for kernel in longest) > 0) == (10, True)
    for kernel in longest:
        assert kernel["flop"]["tensor_bf16"] == pytest.approx(truth[kernel["symbol"]], rel=0.01)
