import shutil
import socket
import sys

import pytest

# It wants a remote shell even for one host.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "plm_rsh_agent", "false", "-n", "4"]


@pytest.mark.skipif(shutil.which("ompi_info") is None, reason="needs Open MPI")
@pytest.mark.parametrize("flopstat_first", [True, False])
def test_four_ranks_on_one_gpu_total_ten_units(workspace, flopstat_first):
    flopstat = [workspace.flopstat, "-o", "out"]
    launchers = [*flopstat, *MPIRUN] if flopstat_first else [*MPIRUN, *flopstat]
    run = workspace.run(*launchers, workspace.bin / "gpu_workloads", "units_by_rank", 10)
    assert (run.status, run.stderr.count("while busy")) == (0, 1)
    report = workspace.report("out", "--by", "rank")
    units = {row["rank"]: row["flop"]["fp32"] / run.said["unit"] for row in report["kernels"]}
    assert units == {0: 1, 1: 2, 2: 3, 3: 4}
    assert report["totals"]["flop"]["fp32"] == 10 * run.said["unit"]
    assert (report["complete"], "of measured peak" in run.text) == (True, True)


@pytest.mark.parametrize("flopstat_first", [True, False])
def test_torchrun_gives_one_profile(workspace, flopstat_first):
    pytest.importorskip("torch")
    flopstat = [workspace.flopstat, "-o", "out"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--no-python"]
    launchers = [*flopstat, *torchrun] if flopstat_first else [*torchrun, *flopstat]
    run = workspace.run(*launchers, workspace.bin / "gpu_workloads", "fork", 30)
    report = workspace.report("out")
    assert (run.status, run.text.count("The slowest of 2")) == (0, 1)
    assert (report["ranks"]["found"], report["totals"]["launches"]) == (2, 60)


@pytest.fixture
def srun(workspace, background):
    """Starts flopstat as these ranks of three, with Slurm's variables. Returns their stderr and processes."""

    def start(ranks, *options):
        job = {"SLURM_NTASKS": 3, "SLURM_JOB_ID": 81, "SLURM_STEP_ID": 2}
        command = [workspace.flopstat, *options, workspace.bin / "gpu_workloads", "steady", 4]
        processes = {rank: background(*command, env=job | {"SLURM_PROCID": rank}) for rank in ranks}
        stderr = "".join(process.communicate(timeout=60)[1] for process in processes.values())
        assert [process.returncode for process in processes.values()] == [0] * len(ranks)
        return stderr, processes

    return start


def test_slurms_ranks_give_one_report_and_one_set_of_peaks_and_a_missing_rank_is_named(workspace, srun):
    stderr, _ = srun([0, 2])
    report = workspace.report("flopstat-81.2")
    assert (stderr.count("while busy"), report["totals"]["flop"]["fp32"]) == (1, 800)
    assert report["ranks"]["missing"] == [{"first": 1, "last": 1}]
    assert [device["peaks"]["fp32"]["source"] for device in report["devices"]] == ["measured"]


def test_a_folder_for_each_rank(workspace, srun):
    _, processes = srun([0, 1], "-o", "%h-%q{SLURM_PROCID}-%p")
    for rank, process in processes.items():
        assert workspace.report(f"{socket.gethostname()}-{rank}-{process.pid}")["totals"]["launches"] == 400
