"""Ranks that a launcher starts, with flopstat before it, after it, or only as a library."""

import json
import shutil
import socket

import pytest

LAUNCHERS = {
    "torchrun": ("RANK", {"WORLD_SIZE": 4, "TORCHELASTIC_RUN_ID": "none", "MASTER_PORT": 29500}),
    "open_mpi": ("OMPI_COMM_WORLD_RANK", {"OMPI_COMM_WORLD_SIZE": 4, "PMIX_NAMESPACE": "prterun-a-7@1"}),
    "mpich": ("PMI_RANK", {"PMI_SIZE": 4}),
    "srun": ("SLURM_PROCID", {"SLURM_NTASKS": 4, "SLURM_JOB_ID": 81, "SLURM_STEP_ID": 2}),
}
HEADLINE = "FP32 while busy"
needs_open_mpi = pytest.mark.skipif(shutil.which("ompi_info") is None, reason="needs Open MPI")


@pytest.fixture
def launch(workspace):
    """Starts four ranks, of which rank r does r + 1 units of work. Returns their statuses and stderr."""

    def start(*before, launcher="srun", ranks=range(4), env=None, last_step="sync"):
        variable, shared = LAUNCHERS[launcher]
        processes = [
            workspace.start(
                *before,
                workspace.bin / "fake_program",
                f"launch ffma=1 times={10 * (rank + 1)}",
                last_step if rank == 2 else "sync",
                env=shared | {variable: rank} | (env or {}),
            )
            for rank in ranks
        ]
        stderr = "".join(process.communicate(timeout=60)[1] for process in processes)
        print(stderr)
        return [process.returncode for process in processes], stderr

    return start


def folders(workspace):
    return sorted(entry.name for entry in workspace.folder.iterdir())


def assert_whole_job(workspace, folder):
    report = workspace.report(folder)
    assert (report["processes"], report["totals"]["flop"]["fp32"]) == (4, 200)
    assert (report["ranks"]["missing"], report["ranks"]["slowest"]) == ([], 3)
    assert not [entry for entry in (workspace.folder / folder).iterdir() if entry.is_dir()]


@pytest.mark.parametrize("launcher", LAUNCHERS)
@pytest.mark.parametrize("only_library", [False, True])
def test_ranks_share_one_folder_and_one_report(workspace, launch, launcher, only_library):
    env = {"CUDA_INJECTION64_PATH": workspace.library} if only_library else {}
    for jobs in (1, 2):  # the second has the same id
        statuses, stderr = launch(*[workspace.flopstat] * (not only_library), launcher=launcher, env=env)
        assert (statuses, stderr.count(HEADLINE), len(folders(workspace))) == ([0] * 4, 1, jobs)
        assert_whole_job(workspace, folders(workspace)[-1])


def test_a_launcher_that_starts_cuda_gets_no_row_among_the_ranks(workspace):
    workspace.profile("sh", "-c", '"$0" sync; RANK=0 "$0" "launch ffma=1"', workspace.bin / "fake_program")
    report = workspace.report("out", "--by", "rank")
    assert (report["processes"], [row["rank"] for row in report["kernels"]]) == (2, [0])


def test_a_slurm_jobs_folder_has_its_number(workspace, launch):
    launch(workspace.flopstat)
    assert folders(workspace) == ["flopstat-81.2"]


def test_another_jobs_folder_is_refused_by_every_rank_unless_forced(workspace, launch):
    launch(workspace.flopstat, "-o", "out", ranks=[0, 1])
    statuses, stderr = launch(workspace.flopstat, "-o", "out", env={"SLURM_STEP_ID": 3})
    assert (statuses, stderr.count("another job's profile")) == ([125] * 4, 4)
    assert workspace.report("out")["processes"] == 2
    for _ in range(2):
        launch(workspace.flopstat, "-o", "out", "--force", env={"SLURM_STEP_ID": 3})
        assert_whole_job(workspace, "out")


def test_the_library_alone_takes_all_its_ranks_beside_another_jobs_folder(workspace, launch):
    env = {"CUDA_INJECTION64_PATH": workspace.library, "FLOPSTAT_OUTPUT": "out"}
    launch(env=env)
    assert launch(env=env)[1].count("another job's profile") == 1
    assert_whole_job(workspace, "out-ranks")


def test_ranks_that_never_come_do_not_cost_the_report_and_may_come_late(workspace, launch):
    _, stderr = launch(workspace.flopstat, "-o", "out", ranks=[0, 3])
    assert stderr.count(HEADLINE) == 1
    assert workspace.report("out")["ranks"]["missing"] == [{"first": 1, "last": 2}]
    assert launch(workspace.flopstat, "-o", "out", ranks=[1, 2])[1].count(HEADLINE) == 1
    assert_whole_job(workspace, "out")


def test_each_rank_keeps_its_status_and_the_job_has_the_failure(workspace, launch):
    statuses, _ = launch(workspace.flopstat, "-o", "out", last_step="exit status=9")
    assert (statuses, workspace.report("out")["exit_status"]) == ([0, 0, 9, 0], 9)


def test_the_first_failure_is_the_jobs_and_says_how_to_report_if_others_are_killed(workspace):
    def start(rank, step):
        command = [workspace.flopstat, "-o", "out", workspace.bin / "fake_program", "ready", step]
        process = workspace.start(*command, env={"RANK": rank, "WORLD_SIZE": 3})
        process.stdout.readline()
        return process

    with start(1, "sleep ms=60000") as stopped, start(2, "sleep ms=60000") as killed:
        assert (
            "If one is killed, run: flopstat report" in start(0, "exit status=3").communicate(timeout=30)[1]
        )
        stopped.terminate()
        killed.kill()
    assert (workspace.report("out")["exit_status"], workspace.report("out")["complete"]) == (3, False)


def test_the_library_alone_says_how_to_report_if_a_rank_vanishes(workspace, launch):
    _, stderr = launch(env={"CUDA_INJECTION64_PATH": workspace.library}, last_step="_exit")
    assert stderr.count("If one is killed, run: flopstat report") == 1


def test_files_of_two_jobs_in_one_folder_are_named(workspace, fake):
    fake("launch")
    workspace.run(workspace.flopstat, "-o", "other", workspace.bin / "fake_program", "launch")
    shutil.copy(*workspace.folder.glob("other/*.jsonl"), workspace.folder / "out")
    assert "The folder holds processes of 2 jobs, and all are summed." in workspace.report("out")["notes"]


def test_a_batch_script_is_not_a_rank_among_others(fake):
    run = fake("launch", env={"SLURM_PROCID": 0, "SLURM_NTASKS": 4, "SLURM_JOB_ID": 81})
    assert run.report["ranks"] is None


def test_a_folder_for_each_rank(workspace, launch):
    _, stderr = launch(workspace.flopstat, "-o", "%h-%q{SLURM_PROCID}")
    assert folders(workspace) == [f"{socket.gethostname()}-{rank}" for rank in range(4)]
    assert stderr.count(HEADLINE) == 4


def test_only_fields_are_filled_in(workspace):
    command = [workspace.flopstat, "-o", "%p.50%.%d.%%p.%q{X}", workspace.bin / "fake_program", "launch"]
    with workspace.start(*command, env={"X": "%h"}) as process:
        process.communicate(timeout=30)
    assert folders(workspace) == [f"{process.pid}.50%.%d.%p.%h"]


@pytest.mark.parametrize(("name", "message"), [("%q{NONE}", "%q{NONE} is not set"), ("%q{X", "no closing }")])
def test_a_bad_field_is_refused_or_for_the_library_alone_passed_over(workspace, name, message):
    refused = workspace.run(workspace.flopstat, "-o", name, "true")
    assert (refused.status, message in refused.stderr, folders(workspace)) == (125, True, [])
    env = {"CUDA_INJECTION64_PATH": workspace.library, "FLOPSTAT_OUTPUT": name}
    alone = workspace.run(workspace.bin / "fake_program", "launch ffma=1", env=env)
    assert (alone.status, message in alone.stderr, HEADLINE in alone.stderr) == (0, True, True)


@pytest.fixture
def cache_with_peak(workspace, tmp_path_factory):
    """A cache that knows the fake's first GPU, as a host that has measured it would."""
    uuid = "GPU-fafafafa-fafa-fafa-fafa-fafafafafafa"
    version = workspace.run(workspace.flopstat, "--version").stdout.split()[1]
    cache = tmp_path_factory.mktemp("host")
    (cache / "flopstat").mkdir()
    device = {
        "name": "Fake GPU",
        "uuid": uuid,
        "peaks": {"fp32": {"burst": 40e12}, "dram_read": {"burst": 3e12}, "l2_read": {"burst": 7e12}},
    }
    (cache / "flopstat" / f"peaks-{version}-{uuid}-132.json").write_text(json.dumps({"devices": [device]}))
    return cache


def test_a_process_on_another_host_stores_its_gpus_peaks(workspace, cache_with_peak):
    elsewhere = ["env", "FLOPSTAT_HOST=login", f"XDG_CACHE_HOME={cache_with_peak}"]
    run = workspace.profile(*elsewhere, workspace.bin / "fake_program", "launch ffma=1e9 times=20")
    assert run.text.count("while busy: 50% of measured peak") == 1


def test_a_rank_stores_the_peaks_of_a_gpu_that_the_reporter_cannot_see(workspace, launch, cache_with_peak):
    launch(workspace.flopstat, "-o", "out", ranks=[0], env={"XDG_CACHE_HOME": cache_with_peak})
    launch(workspace.flopstat, "-o", "out", ranks=[1, 2, 3], env={"FAKE_GPU": 1})
    assert len(list(workspace.folder.glob("out/flopstat-peaks-GPU-*.json"))) == 1


@pytest.fixture
def mpirun(workspace):
    """Open MPI with a second "host": this one, entered with an empty environment as ssh would."""
    ssh = workspace.folder / "remote-shell"
    ssh.write_text('#!/bin/sh\nshift\nexec env -i PATH="$PATH" HOME="$HOME" sh -c "$*"\n')
    ssh.chmod(0o755)
    only_loopback = ["--mca", "oob_tcp_if_include", "lo"]
    return [
        "mpirun",
        "--allow-run-as-root",
        *only_loopback,
        "--mca",
        "plm_rsh_agent",
        ssh,
        "-H",
        "127.0.0.2:4",
    ]


@needs_open_mpi
@pytest.mark.parametrize(
    ("words", "env"),
    [
        ([], {}),
        (["-x", "HOME"], {}),
        (["--mca", "mca_base_env_list", "HOME"], {}),
        ([], {"OMPI_MCA_mca_base_env_list": "HOME"}),
    ],
)
def test_open_mpi_takes_the_settings_to_other_hosts(workspace, mpirun, words, env):
    program = ["-n", "2", workspace.bin / "fake_program", "launch ffma=1 times=10", "launch kernel=other"]
    run = workspace.profile(*mpirun, *words, *program, ":", *program, options=["--kernel", "plain"], env=env)
    assert (run.report["ranks"]["found"], run.totals["launches"], run.totals["flop"]["fp32"]) == (4, 40, 80)
    assert run.report["command"].count("-x") == words.count("-x")


@needs_open_mpi
def test_a_list_in_open_mpis_own_file_is_kept(workspace, mpirun):
    (workspace.folder / ".openmpi").mkdir()
    (workspace.folder / ".openmpi" / "mca-params.conf").write_text("mca_base_env_list=MINE=a:b\n")
    program = ["sh", "-c", 'echo "$MINE"; "$0" launch', workspace.bin / "fake_program"]
    run = workspace.profile(*mpirun, "-n", "1", *program, env={"HOME": workspace.folder})
    assert (run.stdout.split()[0], run.totals["launches"]) == ("a:b", 1)


@needs_open_mpi
def test_flopstat_after_open_mpi(workspace, mpirun):
    run = workspace.run(
        *mpirun, "-n", "4", workspace.flopstat, workspace.bin / "fake_program", "launch ffma=1"
    )
    (folder,) = workspace.folder.glob("flopstat-*")
    assert (run.stderr.count(HEADLINE), workspace.report(folder)["ranks"]["found"]) == (1, 4)
