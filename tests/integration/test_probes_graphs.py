"""Probes in the nodes of graphs."""

import signal

import pytest


def captured(*launches, end="end_capture"):
    return ["capture", *(f"launch stream=1 {launch}" for launch in launches), end]


def fp32(run):
    return {row["name"]: row["flop"]["fp32"] for row in run.report["kernels"]}


@pytest.mark.parametrize("beside", ["", "with=child", "with=conditional", "with=host"])
@pytest.mark.parametrize("lazy", [0, 1])
def test_nodes_are_counted_and_the_programs_graph_is_unchanged(probed, beside, lazy):
    nodes = [f"ffma=10 lazy={lazy}", f"kernel=mixed ffma=3 dfma=4 lazy={lazy}", "kernel=moves"]
    run = probed("stream", *captured(*nodes, end=f"end_capture {beside}"), "graph times=7")
    assert run.said == {"runs": 21, "undone": 0}
    assert fp32(run) == {"steady": 140, "mixed": 42, "moves": 0}
    assert (run.totals["flop"]["fp64"], run.totals["source"], run.totals["launches"]) == (56, "probes", 21)
    # Only a plain graph's own nodes can be put back.
    assert (run.probed == {"steady": 7, "mixed": 7}) == bool(beside)


def test_steady_nodes_are_put_back_and_checked_now_and_then(probed):
    run = probed("stream", *captured("ffma=10", "ffma=10", "ffma=30"), "graph times=2000")
    assert (run.said["runs"], run.totals["flop"]["fp32"]) == (6000, 200_000)
    assert 2 * 4 <= run.probed["steady"] <= 2 * 40
    assert (run.totals["gpu_seconds"], run.totals["seconds_with_probes"]) == (pytest.approx(6000 * 100e-6), 0)


def test_the_counters_then_give_their_bytes(probed):
    run = probed("stream", *captured("ffma=10"), "graph times=200", counters="auto")
    assert (run.totals["flop"]["fp32"], run.totals["dram_read_bytes"]) == (4000, pytest.approx(200 * 3000))


def test_a_node_whose_count_has_changed_is_probed_from_then_on(probed):
    changing = ["graph", "scale by=2", "graph", "totals", "scale by=3", "graph times=50"]
    run = probed("stream", *captured("ffma=10", "kernel=second ffma=1"), *changing)
    assert (fp32(run), run.probed["steady"]) == ({"steady": 3060, "second": 306}, 52)


def test_a_duration_that_moves_brings_a_check(probed):
    later = ["scale by=3", "graph times=5", "totals", "graph times=2", "totals", "graph times=93"]
    run = probed("stream", *captured("ffma=10"), "graph times=5000", "totals", *later)
    assert run.totals["flop"]["fp32"] == pytest.approx(106_000)


@pytest.mark.parametrize("launches", [1, 100])
@pytest.mark.parametrize(("change", "each"), [("set_node ffma=500", 1000), ("enable_node to=0", 0)])
def test_a_check_never_undoes_the_programs_change(probed, launches, change, each):
    graph = captured("ffma=10", "kernel=second ffma=1", end="end_capture keep=1")
    run = probed("stream", *graph, f"graph times={launches}", change, "graph times=100")
    assert fp32(run) == {"steady": 20 * launches + 100 * each, "second": 2 * (launches + 100)}


def test_nodes_are_put_back_after_an_update_that_lasts(probed):
    update = captured("ffma=500", end="end_update")
    run = probed("stream", *captured("ffma=10"), "graph times=100", *update, "graph times=100")
    assert (run.totals["flop"]["fp32"], run.probed["steady"] < 50) == (102_000, True)


def test_nodes_leave_room_for_other_launches_and_are_still_counted(probed):
    nodes = [f"ffma={ffma} blocks={blocks}" for ffma in range(1, 61) for blocks in range(1, 71)]
    run = probed("stream", *captured(*nodes), "graph", "launch kernel=second ffma=7")
    assert fp32(run) == {"steady": 70 * 60 * 61, "second": 14}


def test_a_launch_from_another_context_adds_to_no_other_launchs_sums(probed):
    run = probed("stream", *captured("ffma=10"), "graph", "context", "graph times=5")
    assert (run.said["runs"], run.totals["flop"]["fp32"]) == (6, 120)


def test_the_times_of_nodes_that_stay_probed_are_upper_bounds(probed):
    run = probed("stream", *captured("kernel=steered ffma=10"), "graph times=7")
    assert run.totals["gpu_seconds"] == run.totals["seconds_with_probes"] == pytest.approx(7 * 120e-6)
    assert "Times are upper bounds for steered" in run.text


def test_work_that_changes_between_launches_is_exact(probed):
    run = probed(
        "stream", *captured("kernel=steered ffma=10"), "graph times=5", "scale by=3", "graph times=5"
    )
    assert (run.totals["flop"]["fp32"], run.totals["basis"]) == (400, "exact")


SPACED = ["graph times=4", "sleep ms=30"] * 20


def test_nodes_that_memory_steers_are_put_back_once_they_have_repeated(probed):
    nodes = captured("kernel=steered ffma=10", "kernel=steered ffma=10")
    run = probed("stream", *nodes, *SPACED, "totals", "sleep ms=30", "graph times=1000")
    assert (run.totals["flop"]["fp32"], run.totals["launches"]) == (2 * 20 * 1080, 2 * 1080)
    assert 2 * 60 <= run.probed["steered"] <= 2 * 100


def test_a_check_that_is_lost_is_made_up_for(probed):
    steps = [*["graph times=3", "sleep ms=30"] * 30, "totals", "sleep ms=30", "graph times=1000"]
    run = probed(
        "stream", *captured("kernel=steered ffma=10"), *steps, env={"FAKE_TRAP": "absurd_node_times"}
    )
    assert (run.totals["launches"], run.totals["untimed_launches"] > 0) == (1090, True)
    assert 3 * 17 <= run.probed["steered"] <= 110


def test_they_stay_probed_after_the_least_change(probed):
    changed = ["graph", "sleep ms=30", "graph", "scale by=1.001", *SPACED, "totals", "sleep ms=30"]
    run = probed("stream", *captured("kernel=steered ffma=1000"), *changed, "graph times=100")
    assert (run.probed["steered"], run.totals["basis"]) == (182, "exact")
    assert run.totals["flop"]["fp32"] == pytest.approx(2 * 2000 + 180 * 2002, abs=360)


def test_a_steady_kernel_that_was_warmed_up_keeps_its_node(probed):
    run = probed("stream", "launch ffma=10", *captured("ffma=10"), "graph times=20")
    assert (run.probed["steady"], run.totals["flop"]["fp32"], run.totals["source"]) == (1, 420, "probes")


def test_one_that_memory_steers_does_not(probed):
    node = "kernel=steered ffma=10"
    run = probed("stream", f"launch {node}", *captured(node), "scale by=2", "graph times=20")
    assert (run.probed["steered"], run.totals["flop"]["fp32"]) == (21, 820)


def test_nor_does_any_with_exact(probed):
    steps = ["stream", "launch ffma=10", *captured("ffma=10"), "scale by=2", "graph times=20"]
    run = probed(*steps, options=["--count", "exact"])
    assert (run.totals["flop"]["fp32"], run.totals["basis"]) == (820, "exact")


def test_an_update_is_followed(probed):
    update = captured("ffma=500", end="end_update")
    run = probed("stream", *captured("ffma=10"), "graph times=2", *update, "graph times=3")
    assert (run.said, run.totals["flop"]["fp32"]) == ({"runs": 5, "undone": 0}, 3040)


def test_so_is_a_node_that_is_set(probed):
    graph = captured("ffma=10", end="end_capture keep=1")
    run = probed("stream", *graph, "graph times=2", "set_node ffma=500", "graph times=3")
    assert (run.probed["steady"], run.totals["flop"]["fp32"]) == (5, 3040)


def test_and_one_that_is_disabled(probed):
    graph = captured("ffma=10", "kernel=second ffma=1", end="end_capture keep=1")
    run = probed("stream", *graph, "graph times=2", "enable_node to=0", "graph times=3")
    assert fp32(run) == {"steady": 40, "second": 10}


def test_a_newer_drivers_capture_and_conditional_node(probed):
    graph = captured("ffma=10", end="end_capture with=conditional")
    run = probed("stream", *graph, "graph times=7", counters="auto", env={"FAKE_TRAP": "newer_calls"})
    assert (run.totals["launches"], fp32(run)) == (7, {"steady": 140})


@pytest.mark.parametrize("trap", ["", "newer_calls"])
def test_arguments_that_the_program_read_from_a_node_outlast_the_instantiation(probed, trap):
    graph = captured("ffma=10", end="end_capture keep=1 hold=1")
    run = probed("stream", *graph, "graph", "set_node ffma=500", "graph", env={"FAKE_TRAP": trap})
    # The node has a copy only from when the program sets it.
    assert (run.said["runs"], run.totals["flop"]["fp32"], run.reasons("steady")) == (2, 1000, ["no_counters"])


def test_a_node_that_reads_constants_is_left_alone(probed):
    run = probed("stream", *captured("kernel=reads_constant ffma=1"), "constant to=5", "graph times=2")
    assert (run.said["constants"], run.probed, run.totals["flop"]["fp32"]) == (10, {}, None)


def test_so_is_a_graph_for_launches_from_the_gpu(probed):
    run = probed("stream", *captured("ffma=1", end="end_capture flags=4"), "graph times=2")
    assert (run.said["runs"], run.probed, run.totals["flop"]["fp32"]) == (2, {}, None)


def test_and_a_library_calls_node(probed):
    run = probed(
        "stream", "capture", "sgemm m=10 n=10 k=10 ffma=1111 stream=1", "end_capture", "graph times=2"
    )
    assert (run.probed, run.totals["source"], run.totals["flop"]["fp32"]) == ({}, "call", 4000)


def test_a_graph_is_built_behind_a_kernel_that_waits_for_the_host(probed):
    run = probed("stream", "launch kernel=polls waits=1", *captured("ffma=1"), "graph", "release", "sync")
    assert (run.said["runs"], fp32(run)["steady"]) == (2, None)


def test_kernels_of_one_name_in_one_graph(probed):
    run = probed("stream", *captured("ffma=10", "module=namesake dfma=7"), "graph times=3")
    assert (run.totals["flop"]["fp32"], run.totals["flop"]["fp64"]) == (60, 42)


def test_kernels_of_one_name_in_the_graphs_of_two_contexts(probed):
    second = ["context", *captured("module=namesake dfma=7"), "graph times=3"]
    run = probed("stream", *captured("ffma=10"), "graph times=3", *second)
    assert (run.totals["flop"]["fp32"], run.totals["flop"]["fp64"]) == (60, 42)


def test_a_reset_loses_no_nodes_counts(probed):
    graph = [*captured("ffma=10"), "graph times=3"]
    run = probed("stream", *graph, "reset", "scale by=2", *graph)
    assert run.totals["flop"]["fp32"] == 180


def test_ranges_share_the_sum_by_time_and_state_their_doubt(probed, workspace):
    ranges = [
        "push name=first",
        "graph times=4",
        "pop",
        "push name=second",
        "scale by=3",
        "graph times=4",
        "pop",
    ]
    run = probed("stream", *captured("kernel=steered ffma=10"), *ranges)
    rows = workspace.report("out", "--by", "range")["kernels"]
    assert {row["range"]: row["flop"]["fp32"] for row in rows} == {"first": 80, "second": 240}
    assert all(row["relative_error"] > 0 for row in rows)
    assert (run.totals["flop"]["fp32"], run.totals["relative_error"]) == (320, 0)


@pytest.mark.parametrize(
    "option", [["--range", "wanted"], ["--launch-skip", "5"]], ids=lambda words: words[0]
)
def test_launches_that_are_left_out_add_nothing(probed, option):
    launches = ["graph times=5", "push name=wanted", "graph times=2", "pop"]
    run = probed("stream", *captured("ffma=10"), *launches, options=option)
    assert (run.totals["launches"], run.totals["flop"]["fp32"]) in [(2, 40), (2, None)]


def test_a_node_that_is_left_out_is_not_probed(probed):
    run = probed(
        "stream", *captured("ffma=10", "kernel=second ffma=1"), "graph", options=["--kernel", "second"]
    )
    assert (fp32(run), run.probed) == ({"second": 2}, {"second": 1})


@pytest.mark.parametrize("kernel", ["steady", "steered"])
def test_a_killed_process_has_no_counts_of_launches_whose_records_never_came(probed, kernel):
    # The kernel that waits holds back the later records.
    launches = ["graph times=10", "launch kernel=polls waits=1", "graph times=90", "sleep ms=1500", "raise"]
    warm_up = ["launch kernel=polls waits=1", "release", "sync", "release to=0"]
    run = probed("stream", *warm_up, *captured(f"kernel={kernel} ffma=10"), *launches, status=-signal.SIGKILL)
    row = run.kernel(kernel)
    assert row["flop"]["fp32"] in (20 * row["launches"], None)
