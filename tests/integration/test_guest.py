"""The program runs as it would unprofiled. The fake aborts where the real CUPTI would hang or crash."""

import subprocess

import pytest


@pytest.mark.parametrize(
    ("setup", "kernel", "reason"),
    [
        (["stream"], "plain", "many_streams"),
        (["allocate gib=40"], "plain", "large_memory"),
        (["pin"], "waits", "host_memory"),
        (["pin", "loader"], "plain", "host_memory"),
        (["use_malloc"], "plain", "host_memory"),
        (["open_ipc", "use_malloc"], "plain", "shared_memory"),
        ([], "prints", "prints"),
    ],
)
def test_a_launch_that_replay_could_harm_is_left_alone(fake, setup, kernel, reason):
    run = fake(*setup, f"launch kernel={kernel} ffma=1")
    assert run.reasons(kernel) == [reason]
    assert run.kernel(kernel)["flop"]["fp32"] is None
    assert run.kernel(kernel)["seconds"] == pytest.approx(100e-6)
    assert (run.said["runs"], run.said["undone"]) == (1, 0)
    assert run.stdout.count("greeting") == (kernel == "prints")


def test_pinned_memory_with_one_thread_is_replayed(fake):
    assert fake("pin", "sleep ms=300", "launch ffma=1").totals["flop"]["fp32"] == 2


def test_replay_can_be_forced_and_then_does_harm(fake):
    run = fake("pin", "loader", "launch kernel=prints ffma=1", "sleep ms=50", options=["--replay", "always"])
    assert run.totals["flop"]["fp32"] == 2
    assert run.said["undone"] > 0
    assert run.stdout.count("greeting") == 2


def test_replay_can_be_forbidden(fake):
    assert fake("launch", options=["--replay", "never"]).reasons("plain") == ["replay_off"]


def test_a_kernel_that_waits_for_a_later_one_is_never_blocked(fake):
    round_ = ["release to=0", "launch kernel=waits waits=1 stream=1", "launch releases=1 stream=2", "sync"]
    run = fake("stream", "stream", *round_ * 30)
    assert run.said["runs"] == run.totals["launches"] == 60
    assert run.reasons("waits") == ["waits"]
    assert run.reasons("plain") == ["gpu_busy"]


def test_nor_is_it_if_the_later_ones_stream_is_not_yet_made(fake):
    run = fake(
        "stream", "launch kernel=waits waits=1 stream=1", "stream", "launch releases=1 stream=2", "sync"
    )
    assert (run.said["runs"], run.reasons("waits")) == (2, ["many_streams"])


def test_a_cooperative_launch_on_the_only_stream_is_replayed(fake):
    assert fake("stream", "launch kernel=waits api=cooperative stream=1 ffma=1").totals["flop"]["fp32"] == 2


@pytest.mark.parametrize(("replays", "untimed"), [(5000, 1), (50, 0)])
def test_records_do_not_pile_up_without_bound_behind_a_persistent_kernel(fake, replays, untimed):
    graph = ["stream", "stream", "capture", "launch stream=1 us=0.1 times=250", "end_capture"]
    beside = ["launch kernel=waits waits=1 stream=2", f"graph times={replays}", "sleep ms=2000"]
    run = fake(*graph, *beside, "release", "sync", options=["--count", "off"])
    assert (run.totals["launches"], run.totals["untimed_launches"]) == (250 * replays + 1, untimed)
    assert (run.kernel("waits")["seconds"] is None, "held back" in run.text) == (untimed, untimed)
    assert (run.totals["idle_seconds"] is None, "GPU busy at least" in run.text) == (untimed, untimed)


def test_a_kernel_that_waits_for_the_host_is_never_blocked(fake):
    harmless_warm_up = "launch kernel=waits times=10 blocks=2"
    round_ = ["release to=0", "launch kernel=waits waits=1", "launch ffma=1", "release", "sync"]
    run = fake("pin", harmless_warm_up, *round_ * 30)
    assert run.said["runs"] == 70
    assert run.reasons("waits") == ["waits"]


@pytest.mark.parametrize(
    ("setup", "kernel"),
    [
        ([], "ncclDevKernel_AllReduce"),
        ([], "nvshmemi_proxy_rma_entrypoint"),
        ([], "barrier_on_stream_kernel_threadgroup"),
        (["open_ipc"], "plain"),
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
        "flopstat_fill_totals",
    ]
    needed = [line.split("[")[1] for line in tool("readelf", "-d").splitlines() if "NEEDED" in line]
    assert needed
    assert all(name.startswith(("libc.", "libm.", "libdl.", "libpthread.", "ld-")) for name in needed)
