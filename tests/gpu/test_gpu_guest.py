import re
import shutil
import sys
from pathlib import Path

import pytest

PROBED = 9  # the compute capability on which probes count what the counters cannot


@pytest.mark.parametrize("repeats", [1, 20])
def test_device_printf_is_not_repeated(scenario, gpu, repeats):
    run = scenario("printing", repeats)
    assert run.stdout == "greeting 1\n" * repeats
    assert run.reasons("greet") == (["prints"] if repeats == 1 and gpu != PROBED else [])


@pytest.mark.parametrize(
    ("name", "kernel", "result"),
    [
        ("mutual_wait", "meet", 100),
        ("late_stream", "meet", 100),
        ("host_wait", "wait_for", 50),
        ("later_host_wait", "wait_for", 50),
    ],
)
def test_kernels_that_wait_are_timed_and_never_blocked(scenario, gpu, name, kernel, result):
    run = scenario(name, 50, timeout=20)
    assert run.said["result"] == result
    assert run.kernel(kernel)["launches"] == result
    assert run.reasons(kernel) == ([] if gpu == PROBED else ["waits"])


@pytest.mark.parametrize(
    ("name", "batches"), [("persistent_beside_launches", 8000), ("persistent_beside_graphs", 20_000)]
)
def test_records_do_not_pile_up_without_bound_behind_a_persistent_kernel(scenario, name, batches):
    run = scenario(name, batches, timeout=60)
    assert run.said["result"] == run.kernel("increment")["launches"] == 200 * batches
    assert 1 <= run.totals["untimed_launches"] < 0.01 * 200 * batches
    assert run.totals["idle_seconds"] is None
    assert "held back" in run.text


def test_a_tracer_in_the_program_may_free_our_buffers(scenario):
    run = scenario("own_tracer", 50, options=["--count", "off"])
    assert (run.said["refused"], run.totals["launches"]) == (0, 51)
    assert "another profiler" in run.text


def test_nccl_kernels_are_timed_and_the_work_between_them_is_counted(workspace):
    pytest.importorskip("torch")
    run = workspace.profile(sys.executable, Path(__file__).parent / "nccl_exchange.py")
    exchange = run.kernel("nccl")
    assert (run.said["doublings"], exchange["launches"], exchange["seconds"] > 0) == (40, 40, True)
    assert run.reasons("nccl") == ["communication"]
    assert run.kernel("gemm")["flop"]["fp32"] == pytest.approx(run.said["fp32"], rel=0.01)


def test_nvshmem_kernels_are_timed_and_the_work_between_them_is_counted(workspace):
    (home,) = pytest.importorskip("nvidia.nvshmem").__path__
    if shutil.which("nvcc") is None:
        pytest.skip("needs nvcc")
    source = Path(__file__).parent / "nvshmem_exchange.cu"
    link = [f"-L{home}/lib", "-lnvshmem_device", "-l:libnvshmem_host.so.3", f"-Xlinker=-rpath={home}/lib"]
    build = ["nvcc", "-rdc=true", "-arch=native", f"-I{home}/include", source, *link]
    assert workspace.run(*build, "-o", "exchange").status == 0
    run = workspace.profile("./exchange", env={"NVSHMEM_REMOTE_TRANSPORT": "none"})
    assert run.kernel("send")["launches"] == 40
    assert run.reasons("send") == run.reasons("barrier_on_stream") == ["communication"]
    assert run.kernel("barrier_on_stream")["seconds"] > 0
    assert run.kernel("increment")["flop"]["fp32"] == run.said["received"] == 40 * 2**16


def test_a_counted_launch_that_stalls_names_the_flag_that_skips_it(scenario):
    unsafe = ["--replay", "always", "--never-waits", "wait_for"]
    stalled = scenario("host_wait_with_a_rescuer", 11, options=unsafe)
    assert stalled.said["rescued"] == 1
    (flag,) = re.findall("still counting .* run again with (.*)", stalled.stderr)
    skipped = scenario("host_wait_with_a_rescuer", 11, options=[*unsafe, *flag.split()])
    assert skipped.said["rescued"] == 0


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


def test_another_threads_copies_to_the_device_are_kept(scenario):
    run = scenario("copier_thread", 20)
    assert (run.said["undone"], run.totals["counted_fraction"] > 0.5) == (0, True)


def test_a_long_launch_runs_once(scenario):
    run = scenario("one_long_launch", 2000, options=["--probes", "off"])
    assert run.reasons("chain") == ["too_long"]
    assert run.totals["gpu_seconds"] == pytest.approx(run.said["seconds"], rel=0.03)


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
    ("name", "repeats"),
    [
        ("reset", 2),
        ("reset", 30),
        ("two_contexts", 400),
        ("many_threads", 50),
        ("capture_beside_launches", 400),
        ("traps", 50),
        ("fork", 30),
        ("fork_and_exec", 30),
    ],
)
def test_every_launch_is_accounted_for(scenario, name, repeats):
    run = scenario(name, repeats, timeout=20)
    assert run.report["complete"]
    assert run.totals["untimed_launches"] == 0
    assert run.totals["flop"]["fp32"] == run.said["fp32"]


def test_one_thread_exits_while_others_launch(scenario):
    run = scenario("exit_among_threads", 1000, status=3, timeout=20)
    assert run.totals["flop"]["fp32"] == run.said["fp32"] * run.totals["launches"]


def test_a_full_gpu_is_counted_or_the_remedy_is_named(scenario):
    run = scenario("nearly_full", 100)
    assert run.totals["launches"] == 101
    assert run.totals["flop"]["fp32"] == run.said["fp32"] or "leave some free" in run.text
