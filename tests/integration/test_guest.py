"""The program runs as it would unprofiled. The fake aborts where the real CUPTI would hang or crash."""

import subprocess

import pytest


@pytest.mark.parametrize(("replays", "untimed"), [(5000, 1), (50, 0)])
def test_records_do_not_pile_up_without_bound_behind_a_persistent_kernel(fake, replays, untimed):
    graph = ["stream", "stream", "capture", "launch stream=1 us=0.1 times=250", "end_capture"]
    beside = ["launch kernel=waits waits=1 stream=2", f"graph times={replays}", "sleep ms=2000"]
    run = fake(*graph, *beside, "release", "sync", options=["--count", "off"])
    assert (run.totals["launches"], run.totals["untimed_launches"]) == (250 * replays + 1, untimed)
    assert (run.kernel("waits")["seconds"] is None, "held back" in run.text) == (untimed, untimed)
    assert (run.totals["idle_seconds"] is None, "GPU busy at least" in run.text) == (untimed, untimed)


@pytest.mark.parametrize(
    ("setup", "kernel"),
    [
        ([], "ncclDevKernel_AllReduce"),
        ([], "nvshmemi_proxy_rma_entrypoint"),
        ([], "barrier_on_stream_kernel_threadgroup"),
        (["open_ipc"], "plain"),
        (["map device=1"], "plain"),
        (["map imported=1"], "plain"),
    ],
)
def test_communication_is_only_timed(fake, setup, kernel):
    run = fake(*setup, f"launch kernel={kernel} times=30")
    assert run.reasons(kernel) == ["communication"]
    assert run.kernel(kernel)["launches"] == 30


def test_of_a_programs_own_kernels_only_those_that_call_nvshmem_go_uncounted(fake):
    run = fake(*(f"launch kernel={name} linked=1 ffma=1 times=30" for name in ["sends", "keeps_to_itself"]))
    assert (run.reasons("sends"), run.kernel("sends")["launches"]) == (["communication"], 30)
    assert run.kernel("keeps_to_itself")["flop"]["fp32"] == 60


def test_graphs_are_timed_and_kept_out_of_windows(fake):
    capture = [
        "capture",
        "launch kernel=other stream=1 times=2",
        "launch ffma=1 times=3",
        "sleep ms=700",
        "end_capture",
    ]
    run = fake("stream", "launch ffma=1 times=3", *capture, *["launch ffma=1", "graph"] * 20)
    assert run.kernel("other")["launches"] == 40
    assert run.reasons("other") == ["graph"]
    assert run.kernel("plain")["flop"]["fp32"] == 52


def test_a_legacy_launch_does_not_shift_other_counts(fake):
    run = fake("stream", *["launch ffma=1", "launch kernel=other api=legacy ffma=999"] * 20)
    assert run.kernel("plain")["flop"]["fp32"] == 40
    assert run.reasons("other") == ["legacy_launch"]


@pytest.mark.parametrize(
    "steps",
    [
        ["launch ffma=1 times=2", "reset", "launch ffma=1 times=398"],
        ["launch ffma=1 times=400", "reset"],
        ["stream", "launch ffma=1 times=12 launchers=32", "launch ffma=1 times=16"],
        ["traps", "stream", "launch ffma=1 times=400"],
        ["launch ffma=1 times=200", "fork", "chdir", "launch ffma=1 times=200"],
        ["launch ffma=1 times=200", "fork exec=1", "launch ffma=1 times=200"],
    ],
    ids=["reset", "reset_at_end", "threads", "traps", "fork_and_chdir", "fork_and_exec"],
)
def test_every_launch_is_accounted_for(fake, steps):
    run = fake(*steps)
    assert run.said["runs"] == run.totals["launches"] == 400
    assert (run.totals["flop"]["fp32"], run.totals["untimed_launches"]) == (800, 0)
    assert (run.report["complete"], run.report["processes"]) == (True, 1)


def test_a_kernel_that_never_ends_does_not_keep_the_program_from_exiting(fake):
    run = fake("pin", "launch kernel=waits waits=1")
    assert run.kernel("waits")["seconds"] is None
    assert run.totals["untimed_launches"] == 1


def test_a_capture_is_unharmed_by_launches_on_another_thread(fake):
    captures = ["capture", "launch kernel=other stream=1", "sleep ms=5", "end_capture", "sleep ms=5"] * 30
    run = fake(
        "stream", "stream", "launch ffma=1 stream=2 times=300 gap_ms=1 background=1", *captures, "join"
    )
    assert (run.said["runs"], run.totals["launches"], run.totals["flop"]["fp32"]) == (300, 300, 600)


@pytest.mark.parametrize("milliseconds", [0, 30, 300])
def test_one_thread_exits_while_others_launch(fake, milliseconds):
    launching = "launch ffma=1 us=1 times=1e9 gap_ms=1 background=32"
    run = fake(
        "stream", "launch ffma=1 us=1", launching, f"sleep ms={milliseconds}", "exit status=3", status=3
    )
    assert run.report["complete"]
    assert run.totals["flop"]["fp32"] in (2 * run.totals["launches"], None)


@pytest.mark.parametrize(("device", "gpus"), [(0, 1), (1, 2)])
def test_several_contexts_are_all_counted(fake, device, gpus):
    round_ = ["use context=0", "launch ffma=1", "use context=1", "launch kernel=other ffma=10", "sleep ms=20"]
    run = fake(f"context device={device}", *round_ * (200 // gpus**2))
    assert len(run.report["devices"]) == gpus
    assert (run.totals["flop"]["fp32"], run.totals["untimed_launches"]) == (22 * 200 // gpus**2, 0)
    assert not any("counters" in note for note in run.report["notes"])


@pytest.mark.parametrize("count", ["sample", "exact"])
def test_one_gpus_idle_counters_do_not_spoil_anothers(fake, count):
    first = ["use context=0", "launch ffma=1 times=20"]
    second = ["use context=1", "launch kernel=other ffma=10 times=300 period_ms=10"]
    run = fake("context device=1", *first, *second, options=["--count", count])
    assert (run.kernel("plain")["flop"]["fp32"], run.kernel("other")["flop"]["fp32"]) == (40, 6000)


def test_only_the_last_release_of_a_context_waits_for_the_gpu(fake):
    steps = [*["retain_context", "launch ffma=1", "release_context"] * 30, "release_context"]
    waits = fake(*steps, env={"FAKE_FAIL": "cuCtxRecordEvent"}, options=["--count", "off"])
    assert waits.stderr.count("fake: failed cuCtxRecordEvent") == 1
    totals = fake("stream", *steps).totals
    assert (totals["flop"]["fp32"], totals["untimed_launches"]) == (60, 0)


@pytest.mark.parametrize("setup", [[], ["stream"]], ids=["replayed", "traced"])
def test_a_fault_is_named_and_earlier_work_is_kept(fake, setup):
    run = fake(*setup, "launch ffma=1 times=50", "launch kernel=other faults=1", "launch ffma=1 times=5")
    assert run.kernel("plain")["flop"]["fp32"] == 100
    assert run.kernel("other")["flop"]["fp32"] is None
    assert "A kernel failed on the GPU with CUDA_ERROR_ILLEGAL_ADDRESS" in run.text


def test_a_counted_launch_that_stalls_names_the_flag_that_skips_it(fake):
    run = fake("launch kernel=_Z4slowIfEvv us=11e6", options=["--replay", "always"])
    assert "still counting slow<float>" in run.stderr
    assert "run again with --skip-kernel slow\n" in run.stderr


def test_the_library_shows_only_its_entry_points_and_needs_only_libc(workspace):
    def tool(*command):
        return subprocess.run(
            [*command, workspace.library], capture_output=True, text=True, check=True
        ).stdout

    assert tool("nm", "-D", "--defined-only", "--format=just-symbols").split() == [
        "InitializeInjection",
        "InitializeInjectionNvtx2",
        "InitializeInjectionNvtxExtension",
        "flopstat_attach",
        "flopstat_fill_totals",
        "flopstat_start",
        "flopstat_stop",
    ]
    needed = [line.split("[")[1] for line in tool("readelf", "-d").splitlines() if "NEEDED" in line]
    assert needed
    assert all(name.startswith(("libc.", "libm.", "libdl.", "libpthread.", "ld-")) for name in needed)
