"""The run's figures under filters. A sleep lasts at least its time, so no bound here depends on speed."""

import json

import pytest

WORK = "launch ffma=1e6 us=1000 times=20"
OFF = ["--profile-from-start", "off"]


def whole_run(workspace):
    (file,) = workspace.folder.glob("out/process-*")
    header = json.loads(file.read_text().split("\n", 1)[0])
    return header["seconds"] - header["paused_seconds"]


def test_the_run_is_the_sum_of_its_windows(fake, workspace):
    inside = ["start", WORK, "sleep ms=200", "stop"]
    steps = [WORK, "sleep ms=400", *inside, "sleep ms=400", *inside, "sleep ms=400"]
    run = fake(*steps, options=[*OFF, "--model-flops", "1e9"])
    totals, seconds = run.totals, run.totals["run_seconds"]
    assert 0.4 <= seconds <= whole_run(workspace) - 1.2
    assert totals["idle_seconds"] == pytest.approx(seconds - totals["busy_seconds"])
    assert totals["run_flop_per_second"]["fp32"] == pytest.approx(8e7 / seconds)
    peak = run.report["devices"][0]["peaks"]["fp32"]["rate"]
    assert workspace.report("out", "--model-flops", "1e9")["totals"]["mfu"][
        "percent_of_peak"
    ] == pytest.approx(100 * 1e9 / seconds / peak)
    assert " window (GPU busy" in run.text
    assert "MFU over the window" in run.text
    assert run.report["filters"] == ["--profile-from-start off"]


def test_the_window_of_launch_skip_opens_at_the_first_launch_after_them(fake, workspace):
    run = fake(WORK, "sleep ms=600", WORK, "sleep ms=200", options=["--launch-skip", "20"])
    assert 0.2 <= run.totals["run_seconds"] <= whole_run(workspace) - 0.6


@pytest.mark.parametrize("options", [OFF, ["--launch-skip", "10"]])
def test_a_window_follows_the_gpu_and_not_the_host(fake, workspace, options):
    """The host queues 1 s of work, and then 0.5 s in the window."""
    queue = "launch us=100000 times={}"
    steps = [queue.format(10), "start", queue.format(5), "stop", "sleep ms=1600"]
    run = fake(*steps, options=[*options, "--count", "off"], env={"FAKE_TRAP": "real_time"})
    assert run.totals["busy_seconds"] == pytest.approx(0.5)
    assert 0.499 <= run.totals["run_seconds"] <= whole_run(workspace) - 0.999


def test_copies_outside_the_window_are_left_out(fake):
    run = fake("copy bytes=1", "start", "copy bytes=20", WORK, "stop", "copy bytes=300", options=OFF)
    assert run.totals["transfers"]["to_device"]["bytes"] == 20


def test_the_time_of_other_kernels_is_not_idle(fake, workspace):
    run = fake(WORK, "launch kernel=other times=20", "sleep ms=100", options=["--kernel", "plain"])
    assert run.totals["idle_seconds"] is None
    assert "of the selected launches, over the" in run.text
    assert "GPU busy at least" in run.text
    mfu = workspace.report("out", "--model-flops", "1e9")["totals"]["mfu"]
    assert mfu["percent_of_peak"] > 0
    assert mfu["executed_percent_of_peak"] is None


@pytest.mark.parametrize(
    ("options", "known"), [([], True), (OFF, False), (["--skip-kernel", "other"], False)]
)
def test_a_part_of_the_work_is_not_set_against_all_the_energy(fake, options, known):
    steps = ["sleep ms=300", "launch kernel=other", "start", WORK, "stop", "sleep ms=100"]
    run = fake(*steps, options=[*options, "--details"], env={"FAKE_NVML": "on"})
    assert run.totals["joules"] > 0
    assert (run.totals["flop_per_joule"]["fp32"] is not None) == known
    assert ("FLOP/J" in run.text) == known
