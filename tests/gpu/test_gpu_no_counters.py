"""Without counters or probes, times and peaks remain, and the remedy is named."""

import os
import shutil
import time
from pathlib import Path

import pytest

OTHER_CUPTIS = [folder for folder in os.environ.get("FLOPSTAT_OTHER_CUPTIS", "").split(":") if folder]


@pytest.fixture(autouse=True)
def without_probes(workspace):
    workspace.env["FLOPSTAT_PROBES"] = "off"


def assert_timed(run):
    assert (run.said["result"], run.totals["launches"], run.totals["gpu_seconds"] > 0) == (10, 10, True)


def assert_timed_alone(run, remedy):
    assert_timed(run)
    assert run.report["devices"][0]["peaks"]["fp32"]["rate"] > 0
    assert run.totals["flop"]["fp32"] is None
    assert remedy in run.text


def test_without_permission(workspace, unprivileged):
    run = workspace.profile(*unprivileged, workspace.bin / "gpu_workloads", "in_place", 10)
    assert_timed(run)
    if run.totals["flop"]["fp32"] == run.said["fp32"]:
        pytest.skip("this driver lets everyone count")
    assert_timed_alone(run, "NVreg_RestrictProfilingToAdminUsers=0")


def test_while_another_process_holds_the_counters(workspace, background, scenario):
    stalled = [workspace.bin / "gpu_workloads", "host_wait_with_a_rescuer", 8]
    unsafe = ["--replay", "always", "--never-waits", "wait_for"]
    holder = background(workspace.flopstat, "-o", "holder", *unsafe, *stalled)
    time.sleep(3)
    run = scenario("in_place", 10)
    assert holder.wait(30) == 0
    assert_timed_alone(run, "Another process held the counters")


@pytest.fixture
def mps(workspace, background, tmp_path_factory):
    """The variables that lead a program to an MPS server of this test's own. The GPU's mode is left alone."""
    control = shutil.which("nvidia-cuda-mps-control")
    if control is None:
        pytest.skip("needs MPS")
    folder = tmp_path_factory.mktemp("mps")
    env = {"CUDA_MPS_PIPE_DIRECTORY": folder, "CUDA_MPS_LOG_DIRECTORY": folder}
    daemon = background(control, "-f", env=env)
    try:
        time.sleep(1)
        unprofiled = workspace.run(workspace.bin / "gpu_workloads", "in_place", 1, env=env, timeout=20)
        servers = workspace.run(control, stdin="get_server_list\n", env=env)
        if unprofiled.status != 0 or not servers.stdout.strip().isdigit():
            pytest.skip("MPS does not work on this machine")
        yield env
    finally:
        workspace.run(control, stdin="quit\n", env=env, timeout=20)
        print(*daemon.communicate(timeout=20))


def test_under_mps(scenario, mps):
    assert_timed_alone(scenario("in_place", 10, env=mps), "under MPS; run without it")


def test_probes_count_under_mps(workspace, scenario, gpu, mps):
    if gpu != 9:
        pytest.skip("probes need Hopper")
    del workspace.env["FLOPSTAT_PROBES"]
    run = scenario("in_place", 10, env=mps)
    assert (run.said["result"], run.totals["flop"]["fp32"], run.totals["source"]) == (10, 10, "probes")


def test_a_given_count_makes_a_rate_and_is_labelled(workspace, scenario):
    given = "--flops=add_one=1e6"
    run = scenario("in_place", 10, options=["--count", "off", given])
    assert_timed_alone(run, "From your --flops, and not measured: workloads::add_one.")
    (kernel,) = workspace.report("out", given)["kernels"]
    assert (kernel["basis"], kernel["flop"]["fp32"]) == ("given", 1e7)
    assert kernel["flop_per_second"]["fp32"] == pytest.approx(1e7 / kernel["seconds"])


@pytest.mark.parametrize("way", ["brought", "brought_with_nvperf", "chosen"])
@pytest.mark.parametrize("folder", OTHER_CUPTIS)
def test_another_cupti_gives_counts_or_the_remedy(workspace, folder, way):
    (cupti,) = Path(folder).glob("libcupti.so.*")
    setting = {
        "brought": f"LD_PRELOAD={cupti}",
        "brought_with_nvperf": f"LD_PRELOAD={cupti}:{folder}/libnvperf_host.so",
        "chosen": f"FLOPSTAT_CUPTI={cupti}",
    }[way]
    run = workspace.profile("env", setting, workspace.bin / "gpu_workloads", "in_place", 10)
    if way == "brought" or run.totals["flop"]["fp32"] is not None:
        assert run.said["result"] == run.totals["flop"]["fp32"] == 10
    else:
        assert_timed_alone(run, "FLOPSTAT_CUPTI")


@pytest.mark.parametrize("folder", OTHER_CUPTIS)
def test_tracing_alone_loads_no_nvperf_of_any_version(workspace, folder):
    (cupti,) = Path(folder).glob("libcupti.so.*")
    settings = [f"FLOPSTAT_CUPTI={cupti}", "LD_DEBUG=files"]
    program = [workspace.bin / "gpu_workloads", "in_place", 10]
    run = workspace.profile("env", *settings, *program, options=["--counters", "off"])
    assert (run.totals["launches"], "libcupti" in run.stderr, "nvperf" in run.stderr) == (10, True, False)
