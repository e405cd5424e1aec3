import pytest


@pytest.mark.parametrize("repeats", [1, 20])
def test_device_printf_is_not_repeated(scenario, repeats):
    run = scenario("printing", repeats)
    assert run.stdout == "greeting 1\n" * repeats
    assert run.reasons("greet") == (["prints"] if repeats == 1 else [])


@pytest.mark.parametrize(
    ("name", "kernel", "result"), [("mutual_wait", "meet", 100), ("host_wait", "wait_for", 50)]
)
def test_kernels_that_wait_are_timed_and_never_blocked(scenario, name, kernel, result):
    run = scenario(name, 50, timeout=20)
    assert run.said["result"] == result
    assert run.kernel(kernel)["launches"] == result
    assert run.reasons(kernel) == ["waits"]


@pytest.mark.parametrize("name", ["pinned", "managed"])
def test_one_thread_with_host_visible_memory_is_replayed(scenario, name):
    run = scenario(name, 1)
    assert run.said["result"] == 1
    assert run.totals["flop"]["fp32"] == 1


def test_memory_from_malloc_is_updated_once(scenario):
    run = scenario("pageable", 1)
    if not run.said["supported"]:
        pytest.skip("this GPU cannot use memory from malloc")
    assert run.said["result"] == 1


def test_another_threads_writes_to_pinned_memory_are_kept(scenario):
    run = scenario("loader_thread", 20)
    assert run.said["undone"] == 0
    assert run.totals["counted_fraction"] == 1


@pytest.mark.parametrize("replayable", [True, False])
def test_failed_launches_are_named_and_not_counted(scenario, replayable):
    run = scenario("bad_launch", 20, replayable)
    assert run.said["error"] != 0
    assert [
        (failure["launches"], "increment" in failure["name"]) for failure in run.report["failed_launches"]
    ] == [(20, True)]
    assert run.totals["flop"]["fp32"] == run.said["fp32"]


@pytest.mark.parametrize("replayable", [True, False])
def test_a_fault_reaches_the_program_and_the_report(scenario, replayable):
    run = scenario("fault", 1, replayable, status=1)
    assert "gpu_workloads: an illegal memory access" in run.text
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in run.text


def test_a_long_capture_is_unharmed(scenario):
    run = scenario("graph", 20)
    assert run.said["result"] == 20
    assert run.kernel("increment")["launches"] == 20
    assert run.kernel("increment")["flop"]["fp32"] == 20
    assert run.kernel("chain")["flop"]["fp32"] == run.said["fp32"]


@pytest.mark.parametrize(
    ("name", "repeats"), [("reset", 2), ("reset", 30), ("many_threads", 200), ("forking", 30)]
)
def test_every_launch_is_accounted_for(scenario, name, repeats):
    run = scenario(name, repeats, timeout=20)
    assert run.report["complete"]
    assert run.totals["untimed_launches"] == 0
    assert run.totals["flop"]["fp32"] == run.said["fp32"]
