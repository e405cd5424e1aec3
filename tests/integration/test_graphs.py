import signal

import pytest

SMALL, LARGE = "launch stream=1 ffma=100", "launch stream=1 ffma=700"
PRODUCTS = [
    "launch stream=1 kernel=tensor bf16=1024000 ffma=1 us=100",
    "launch stream=1 kernel=tensor bf16=3072000 ffma=2 us=100",
]


def captured(*nodes, warm_up=0, ending="end_capture"):
    return [*nodes * warm_up, "capture", *nodes, ending]


def flops(run):
    return {name: count for name, count in run.totals["flop"].items() if count}


def test_nodes_take_the_counts_of_their_own_arguments(fake):
    nodes = [SMALL, LARGE, SMALL, *PRODUCTS]
    run = fake("stream", *captured(*nodes, warm_up=12), "graph times=88")
    assert run.said["runs"] == run.totals["launches"] == 500
    assert flops(run) == {"fp32": 100 * 2 * 903, "tensor_bf16": 100 * 4096000}
    assert run.totals["gpu_seconds"] == pytest.approx(500 * 100e-6)
    assert run.totals["busy_seconds"] == pytest.approx(500 * 100e-6, rel=0.05)
    assert run.totals["dram_bytes"] == pytest.approx(500 * 4000, rel=0.01)
    assert run.totals["counted_fraction"] == pytest.approx(1)


def test_one_warm_up_is_enough_where_it_can_be_replayed(fake):
    run = fake("stream", *captured(SMALL, LARGE, warm_up=1), "graph times=200")
    assert flops(run) == {"fp32": 201 * 2 * 800}


def test_a_capture_counts_nothing(fake):
    run = fake("stream", *captured(SMALL, warm_up=5))
    assert (run.totals["launches"], run.totals["flop"]["fp32"]) == (5, 1000)


def test_nodes_never_launched_alone_have_the_graphs_tensor_total_and_no_vector_count(fake):
    run = fake("stream", *captured(*PRODUCTS, SMALL), "graph times=50")
    assert run.said["runs"] == run.totals["launches"] == 150
    assert run.kernel("tensor")["flop"]["tensor_bf16"] == 50 * 4096000
    assert run.kernel("plain")["flop"]["tensor_bf16"] == 0
    assert run.totals["dram_bytes"] == 150 * 4000
    assert run.totals["flop"]["fp32"] is None
    assert run.reasons("plain") == run.reasons("tensor") == ["graph"]
    assert "--count exact" in run.text
    assert "Counted 0% of GPU time, and the tensor FLOPs of 100%" in run.text
    assert "BF16 TC 20.5 G 20.5 G" in run.text


def test_what_the_counted_nodes_leave_goes_to_the_other(fake):
    unknown = "launch stream=1 kernel=newest_tensor fp64=64000 us=900"
    run = fake("stream", *PRODUCTS * 12, *captured(*PRODUCTS, unknown), "graph times=50")
    assert run.kernel("newest_tensor")["flop"]["tensor_fp64"] == 50 * 64000
    assert run.kernel("newest_tensor")["flop"]["tensor_bf16"] == 0
    assert run.totals["flop"]["tensor_bf16"] == 62 * 4096000
    assert "Rough" not in run.text


def test_special_instructions_are_not_shared_by_time(fake):
    steps = [*[SMALL] * 12, *captured(SMALL, PRODUCTS[0]), "graph times=50"]
    run = fake("stream", *steps, options=["--instructions", "all"])
    assert run.kernel("plain")["instructions"]["special"] == 62 * 32
    assert run.kernel("tensor")["dram_bytes"] > 0
    assert run.kernel("tensor")["instructions"]["special"] is None


def test_a_total_shared_by_time_is_called_rough(fake):
    other = "launch stream=1 kernel=newest_tensor bf16=3072000"
    run = fake("stream", *captured(PRODUCTS[0], other), "graph times=50")
    assert run.totals["flop"]["tensor_bf16"] == 50 * 4096000
    assert "Rough: the FLOPs of" in run.text


def test_thirty_graphs_of_different_sizes_with_too_much_memory_to_replay(fake):
    steps = []
    for size in range(1, 31):
        steps += captured(f"launch stream=1 kernel=tensor bf16={size * 1024000} us={size * 20}", warm_up=1)
    run = fake("stream", "allocate gib=70", *steps, *[f"graph id={id_}" for id_ in range(30)] * 20)
    assert run.totals["flop"]["tensor_bf16"] == pytest.approx(21 * 465 * 1024000, rel=0.01)


def test_work_that_grows_through_memory_is_measured_again_or_unknown(fake):
    grown = ["scale by=10", "graph times=5", "sleep ms=500", "graph times=95"]
    run = fake("stream", *captured(SMALL, *PRODUCTS, warm_up=12), "graph times=88", *grown)
    assert run.totals["flop"]["tensor_bf16"] == pytest.approx(1100 * 4096000, rel=0.01)
    assert run.kernel("plain")["flop"]["fp32"] is None
    assert run.reasons("plain") == ["graph_changed"]


def test_growth_that_was_never_measured_is_unknown(fake):
    steps = [*captured(*PRODUCTS), "graph times=20", "sleep ms=500", "scale by=10", "graph times=20"]
    assert fake("stream", *steps).kernel("tensor")["flop"]["tensor_bf16"] is None


@pytest.mark.parametrize(
    ("change", "ffma"),
    [
        (["set_node node=1 ffma=700"], 800),
        (["capture", LARGE, LARGE, "end_update"], 1400),
        (["enable_node node=0 to=0"], 100),
        (["enable_node node=0 to=0", "capture", SMALL, LARGE, "end_update"], 700),
        (["enable_node node=0 to=0", "enable_node node=0 to=1"], 200),
    ],
)
def test_an_update_changes_later_replays_only(fake, change, ffma):
    graph = captured(SMALL, SMALL, ending="end_capture keep=1")
    run = fake("stream", *[SMALL, LARGE] * 10, *graph, "graph times=10", *change, "graph times=10")
    assert flops(run) == {"fp32": 2 * 10 * (800 + 200 + ffma)}
    assert run.said["runs"] == run.totals["launches"]


def test_making_the_same_graph_again_does_not_grow_the_profile(fake, workspace):
    run = fake("stream", *[*captured(SMALL, LARGE, warm_up=1), "graph"] * 300)
    assert flops(run) == {"fp32": 600 * 2 * 800}
    (file,) = (workspace.folder / "out").glob("*.jsonl")
    assert len(file.read_text().splitlines()) < 30


def test_a_child_graphs_nodes_are_counted(fake):
    run = fake(
        "stream", *captured(SMALL, *PRODUCTS, warm_up=12, ending="end_capture with=child"), "graph times=88"
    )
    assert run.kernel("plain")["flop"]["fp32"] == 100 * 200
    assert run.totals["flop"]["tensor_bf16"] == 100 * 4096000


def test_a_launch_that_is_measured_as_a_whole_keeps_its_copies(fake):
    run = fake("stream", *captured(*PRODUCTS, ending="end_capture with=copy"), "graph times=20")
    assert run.kernel("tensor")["flop"]["tensor_bf16"] == 20 * 4096000
    to_host = run.totals["transfers"]["to_host"]
    assert (to_host["copies"], to_host["bytes"]) == (20, 20 * 4096)
    assert to_host["seconds"] == pytest.approx(20 * 30e-6)


def test_a_memset_nodes_bytes_go_to_no_kernel(fake):
    run = fake("stream", *captured(*PRODUCTS, ending="end_capture with=memset"), "graph times=20")
    assert run.kernel("tensor")["flop"]["tensor_bf16"] == 20 * 4096000
    assert run.kernel("tensor")["dram_bytes"] is None


@pytest.mark.parametrize(
    ("nodes", "ending"),
    [
        (PRODUCTS, "end_capture with=conditional"),
        (PRODUCTS, "end_capture with=host"),
        ([*PRODUCTS, "launch stream=1 kernel=ncclDevKernel_AllReduce"], "end_capture"),
    ],
    ids=["conditional", "host", "communication"],
)
def test_a_graph_that_may_wait_or_branch_is_only_timed(fake, nodes, ending):
    run = fake("stream", *captured(*nodes, ending=ending), "graph times=20")
    assert run.kernel("tensor")["seconds"] == pytest.approx(40 * 100e-6)
    assert run.kernel("tensor")["flop"]["tensor_bf16"] is None
    assert run.reasons("tensor") == ["graph"]


def test_a_graph_that_waits_for_the_host_is_never_blocked(fake):
    graph = captured(PRODUCTS[0], "launch stream=1 kernel=waits waits=1")
    run = fake("stream", *graph, *["release to=0", "graph", "release", "sync"] * 20)
    assert run.said["runs"] == run.totals["launches"] == 40


def test_nodes_that_cannot_be_told_apart_are_unknown(fake):
    steps = ["stream", *captured(SMALL, LARGE, warm_up=12), "graph times=20"]
    run = fake(*steps, env={"FAKE_TRAP": "renumbered_nodes"})
    assert run.totals["launches"] == 64
    assert run.kernel("plain")["flop"]["fp32"] is None


def test_replays_that_never_pause_still_reach_the_profile(fake):
    steps = ["stream", *captured(SMALL), *["graph", "sleep ms=2"] * 2500, "raise"]
    run = fake(*steps, env={"FAKE_TRAP": "starved_flush"}, status=-signal.SIGKILL)
    assert run.totals["launches"] > 100


def test_absurd_node_times_are_dropped(fake):
    steps = ["stream", *captured(SMALL, warm_up=10), "sleep ms=1000", "graph times=40"]
    run = fake(*steps, env={"FAKE_TRAP": "absurd_node_times"})
    assert run.totals["untimed_launches"] > 0
    assert run.totals["gpu_seconds"] == pytest.approx(50 * 100e-6)


def test_nodes_without_records_are_reported(fake):
    run = fake("stream", *captured(SMALL, LARGE), "graph times=20", env={"FAKE_TRAP": "no_records"})
    assert run.totals["launches"] == run.totals["untimed_launches"] == 40


@pytest.mark.parametrize("first_failure", [1, 2, 3, 4])
def test_failed_replays_are_named_and_not_counted(fake, first_failure):
    run = fake(
        "stream", *captured(*PRODUCTS), "graph times=9", env={"FAKE_FAIL": f"cuGraphLaunch:{first_failure}"}
    )
    assert run.totals["launches"] == run.said["runs"] == 2 * (first_failure - 1)
    assert run.report["failed_launches"][0]["name"] == "a CUDA graph"


def test_a_filtered_graphs_total_is_not_given_to_the_nodes_that_remain(fake):
    other = "launch stream=1 kernel=newest_tensor bf16=3072000"
    run = fake("stream", *captured(PRODUCTS[0], other), "graph times=20", options=["--skip-kernel", "newest"])
    assert run.totals["launches"] == 20
    assert run.totals["flop"]["tensor_bf16"] is None
