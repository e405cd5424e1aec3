"""Graphs that are run node by node: a few times when sampling, and every time with --count exact."""

import pytest

SMALL, LARGE = "launch stream=1 ffma=100", "launch stream=1 ffma=700"
PRODUCT = "launch stream=1 kernel=tensor bf16=1024000"
IN_BOTH_MODES = pytest.mark.parametrize("mode", ["sample", "exact"])


def graph(*nodes, ending="end_capture keep=1"):
    return ["stream", "capture", *nodes, ending]


def test_sampling_counts_nodes_never_launched_alone(fake):
    other = "launch stream=1 kernel=newest_tensor bf16=3072000"
    run = fake(*graph(SMALL, LARGE, SMALL, PRODUCT, other), "graph times=200")
    assert run.said["runs"] == run.totals["launches"] == 1000
    assert run.kernel("plain")["flop"]["fp32"] == 200 * 1800
    assert run.kernel("newest_tensor")["flop"]["tensor_bf16"] == 200 * 3072000
    assert run.totals["flop"]["tensor_bf16"] == 200 * 4096000
    assert run.totals["dram_bytes"] == 1000 * 4000
    assert run.totals["gpu_seconds"] == pytest.approx(1000 * 100e-6)
    assert (run.totals["counted_fraction"], run.totals["untimed_launches"]) == (1, 0)


def test_sampling_counts_a_node_again_when_its_work_grows(fake):
    grown = ["scale by=10", "graph times=5", "sleep ms=500", "graph times=15"]
    run = fake("stream", SMALL, *graph(SMALL)[1:], "graph times=19", *grown)
    assert run.totals["flop"]["fp32"] == pytest.approx(220 * 200, rel=0.01)
    assert run.totals["dram_bytes"] == pytest.approx(220 * 4000, rel=0.01)


@pytest.mark.parametrize(
    ("steps", "options"),
    [
        (["stream", *[SMALL] * 10, *graph(SMALL)[1:]], []),
        (graph(SMALL), ["--replay", "never"]),
        (graph(SMALL), ["--budget", "0"]),
        (graph(SMALL, "launch stream=1 kernel=other"), ["--skip-kernel", "other"]),
    ],
    ids=["warmed up", "no replay", "no budget", "filtered"],
)
def test_sampling_leaves_a_graph_whole_where_it_can_or_must(fake, steps, options):
    run = fake(*steps, "graph times=20", options=options, env={"FAKE_FAIL": "cuGraphNodeSetEnabled"})
    assert "fake:" not in run.stderr


@pytest.mark.parametrize("scale", [10, 0.1])
def test_one_odd_launch_does_not_speak_for_a_node(fake, scale):
    run = fake(*graph(SMALL), "graph", f"scale by={scale}", "graph", "scale by=1", "graph times=198")
    counted, truth = run.totals["flop"]["fp32"], (199 + scale) * 200
    assert abs(counted - truth) <= run.totals["relative_error"] * counted


def test_a_launch_that_fails_after_its_nodes_ran_is_named_and_the_last_to_be_unrolled(fake):
    run = fake(*graph(SMALL), "graph times=5", env={"FAKE_FAIL": "cuGraphLaunch:2"})
    assert run.said["runs"] == 2
    assert "failed after its kernels had been run" in run.text


@pytest.mark.parametrize("call", range(4, 10))
def test_every_launch_is_known_or_lost_when_tracing_cannot_be_resumed(fake, call):
    steps = [*graph(SMALL), "graph times=20", "launch stream=1 kernel=other ffma=350 times=20"]
    run = fake(*steps, env={"FAKE_FAIL": f"cuptiActivityEnable:{call}"})
    assert run.totals["launches"] == 40
    assert run.kernel("other")["flop"]["fp32"] in (20 * 700, None)


def test_sampling_does_not_guess_at_like_nodes_with_unlike_durations(fake):
    nodes = [f"launch stream=1 ffma={size} us={size * size}" for size in range(1, 100)]
    assert fake(*graph(*nodes), "graph times=5").kernel("plain")["flop"]["fp32"] is None


def test_a_graph_of_kernels_never_launched_alone_is_exact(exact):
    run = exact(*graph(SMALL, LARGE, SMALL, PRODUCT), "graph times=200")
    assert run.totals["bases"] == {"vector": "exact", "tensor": "exact", "memory": "exact"}
    assert (run.totals["flop"]["fp32"], run.totals["flop"]["tensor_bf16"]) == (200 * 1800, 200 * 1024000)
    assert run.totals["launches"] == 800


def test_a_graph_whose_work_grows_is_exact(exact):
    run = exact(*graph(SMALL), "graph times=20", "scale by=10", "graph times=20")
    assert (run.totals["basis"], run.totals["flop"]["fp32"]) == ("exact", 220 * 200)


@IN_BOTH_MODES
@pytest.mark.parametrize(
    ("change", "ffma"),
    [
        (["set_node node=1 ffma=700"], 800),
        (["capture", LARGE, LARGE, "end_update"], 1400),
        (["enable_node node=0 to=0"], 100),
    ],
)
def test_an_updated_graph_is_counted_anew(fake, mode, change, ffma):
    run = fake(*graph(SMALL, SMALL), "graph times=5", *change, "graph times=5", options=["--count", mode])
    assert run.totals["flop"]["fp32"] == 10 * (200 + ffma)
    assert (run.totals["basis"] == "exact") == (mode == "exact")


@IN_BOTH_MODES
@pytest.mark.parametrize(
    ("env", "options"),
    [
        ({}, []),
        ({}, ["--skip-kernel", "other"]),
        ({"FAKE_TRAP": "reversed_edges"}, []),
        *(
            ({"FAKE_FAIL": f"{function}:{call}"}, [])
            for function in (
                "cuGraphExecGetFlags",
                "cuGraphGetEdges_v2",
                "cuGraphNodeSetEnabled",
                "cuLaunchKernel",
                "cuptiRangeProfilerStop",
            )
            for call in (1, 2, 5)
        ),
    ],
    ids=str,
)
def test_every_run_runs_each_node_once_and_in_order(fake, workspace, mode, env, options):
    others = [f"launch stream=1 kernel={name}" for name in ("other", "accumulates")]
    run = fake(
        *graph(SMALL, *others),
        "graph times=6",
        env=env | {"FAKE_LOG": "log"},
        options=["--count", mode, *options],
    )
    order = ["plain", "other", "accumulates"][:: -1 if "FAKE_TRAP" in env else 1]
    runs = 1 + len(run.totals["counting_run_seconds"])
    assert (workspace.folder / "log").read_text().split() == order * 6 * runs
    may_be_unknown = "FAKE_FAIL" in env or (options and mode == "sample")
    assert run.kernel("plain")["launches"] == 6
    assert run.kernel("plain")["flop"]["fp32"] in ((1200, None) if may_be_unknown else (1200,))


@IN_BOTH_MODES
@pytest.mark.parametrize(
    ("steps", "env"),
    [
        (graph(SMALL, ending="end_capture"), {}),
        (graph(SMALL, ending="end_capture keep=1 with=memset"), {}),
        (graph(SMALL, ending="end_capture keep=1 with=conditional"), {}),
        (graph(SMALL, "launch stream=1 kernel=waits"), {}),
        (graph(SMALL), {"FAKE_TRAP": "cooperative_nodes"}),
        (graph(SMALL, ending="end_capture keep=1 flags=4"), {}),
    ],
    ids=["source destroyed", "memset", "conditional", "could wait", "cooperative", "device launch"],
)
def test_a_graph_that_is_more_than_its_kernels_is_left_whole(fake, mode, steps, env):
    run = fake(*steps, "graph times=6", env=env, options=["--count", mode])
    assert run.kernel("plain")["flop"]["fp32"] is None
    assert run.reasons("plain") == ["not_unrolled" if mode == "exact" else "graph"]
    assert "fake:" not in run.stderr


def test_a_graph_left_whole_is_sampled_and_says_so(exact):
    run = exact("stream", SMALL, PRODUCT, "capture", SMALL, PRODUCT, "end_capture", "graph times=49")
    assert (run.totals["flop"]["fp32"], run.totals["flop"]["tensor_bf16"]) == (50 * 200, 50 * 1024000)
    assert run.totals["basis"] == "sampled"
    assert "Not counted launch by launch: plain, tensor" in run.text
