"""With no counters, probes give exact counts and leave results as they were."""

import pytest

NO_COUNTERS = ["--counters", "off"]


@pytest.fixture(autouse=True)
def hopper(gpu):
    if gpu != 9:
        pytest.skip("probes need Hopper")


def assert_exact(run):
    assert (run.totals["source"], run.totals["counted_fraction"]) == ("probes", pytest.approx(1))
    assert any(run.totals["flop"].values())
    for precision, flops in run.totals["flop"].items():
        assert flops == pytest.approx(run.said.get(precision, 0), rel=1e-12), precision


@pytest.mark.parametrize(
    ("name", "repeats"),
    [
        ("plain", 1),
        ("plain", 30),
        ("per_thread_stream", 30),
        ("inactive_lanes", 30),
        ("trip_counts", 30),
        ("cooperative", 30),
        ("cluster", 30),
        ("half2", 30),
        ("tensor_types", 3),
        ("sweep", 100),
        ("dependent_chain", 400),
        ("green_context", 200),
        ("two_contexts", 30),
        ("many_threads", 30),
        ("reset", 5),
        ("routed", 700),
        ("printing_midway", 100),
        ("warm_graph", 200),
        ("cold_graph", 200),
        ("updated_graph", 50),
        ("growing_graph", 200),
        ("routed_graph", 700),
    ],
)
def test_totals_equal_the_analytic_count(scenario, name, repeats):
    assert_exact(scenario(name, repeats, options=NO_COUNTERS))


@pytest.mark.parametrize(("name", "result"), [("loop_in_a_graph", 350), ("graph_edited_in_place", 50)])
def test_a_graph_does_what_it_did(scenario, name, result):
    run = scenario(name, 50, options=NO_COUNTERS)
    assert run.said["result"] == result
    assert_exact(run)


def test_steady_nodes_are_put_back(scenario):
    run = scenario("cold_graph", 2000, options=NO_COUNTERS)
    assert_exact(run)
    assert run.totals["seconds_with_probes"] == 0


def test_the_counters_then_give_their_bytes(scenario):
    run = scenario("cold_graph", 2000)
    assert run.totals["flop"]["fp32"] == pytest.approx(run.said["fp32"], rel=1e-12)
    assert run.kernel("chain")["l2_bytes"] > 0


def test_checks_neither_block_a_graph_nor_undo_the_programs_change(scenario):
    run = scenario("graph_with_copies", 300, options=NO_COUNTERS)
    assert (run.said["first"], run.said["second"]) == (300, 600)
    assert_exact(run)


def test_a_copy_shares_the_original_s_variables(scenario):
    run = scenario("changing_constant", 50, options=[*NO_COUNTERS, "--count", "exact"])
    assert run.said["result"] == sum(range(51))
    assert_exact(run)
    assert run.totals["basis"] == "exact"
    assert run.totals["transfers"]["within_device"]["copies"] == 0
    assert run.totals["transfers"]["to_host"]["copies"] == 1


def test_work_that_a_constant_sets_is_counted_by_default(scenario):
    assert_exact(scenario("changing_constant", 50, options=NO_COUNTERS))


@pytest.mark.parametrize(("name", "repeats"), [("110us", 300), ("1ms", 50), ("triad", 50)])
def test_times_are_those_of_unprobed_launches(workspace, scenario, name, repeats):
    unprofiled = workspace.run(workspace.bin / "gpu_workloads", name, repeats)
    run = scenario(name, repeats, options=NO_COUNTERS)
    assert run.totals["gpu_seconds"] == pytest.approx(unprofiled.said["seconds"], rel=0.03)
    assert run.totals["seconds_with_probes"] == 0
