"""When probes are used, and for which launches."""

import pytest

WORK = "launch ffma=10 times=5"


def assert_only_timed(run):
    assert (run.ran, run.probed, run.totals["flop"]["fp32"]) == ({"steady": 5}, {}, None)
    assert run.totals["gpu_seconds"] == pytest.approx(500e-6)


@pytest.mark.parametrize("option", ["--probes=off", "--count=off", "--count=estimate"])
def test_they_can_be_turned_off(probed, option):
    run = probed(WORK, options=[option])
    assert_only_timed(run)
    assert "No probes" not in run.text


def test_exact_needs_them_or_the_counters(workspace):
    run = workspace.run(workspace.flopstat, "--count=exact", "--counters=off", "--probes=off", "true")
    assert run.status != 0
    assert "needs the counters or probes" in run.text


@pytest.mark.parametrize("result", [None, "", "nonsense"])
def test_without_a_self_check_they_stay_off(probed, self_check, result):
    self_check.unlink()
    if result is not None:
        self_check.write_text(result)
    run = probed(WORK)
    assert_only_timed(run)
    assert "No probes: run flopstat doctor --probes on here" in run.text


def test_so_they_do_after_one_that_failed(probed, self_check):
    self_check.write_text("failed\n")
    run = probed(WORK, options=["--probes", "on"])
    assert_only_timed(run)
    assert "No probes: they failed their self-check" in run.text


def test_a_pass_with_another_driver_does_not_count(probed, self_check):
    other = self_check.rename(f"{self_check}0")
    assert_only_timed(probed(WORK, env={"FLOPSTAT_PROBE_CHECK": other.name}))


def test_a_pass_can_come_by_the_environment(probed, self_check):
    self_check.unlink()
    assert probed(WORK, env={"FLOPSTAT_PROBE_CHECK": self_check.name}).totals["flop"]["fp32"] == 100


@pytest.mark.parametrize(
    ("setting", "checked", "fp32"),
    [("on", True, 100), ("ON", True, 100), ("auto", True, None), ("on", False, None)],
)
def test_other_gpus_need_to_be_asked_for_and_their_own_self_check(probed, self_check, setting, checked, fp32):
    if checked:
        self_check.with_name(self_check.name.replace("sm_90", "sm_80")).write_text("passed\n")
    run = probed(WORK, options=["--probes", setting], env={"FAKE_TRAP": "ampere"})
    assert (run.totals["flop"]["fp32"], bool(run.probed)) == (fp32, fp32 is not None)
    assert ("No probes: run flopstat doctor --probes on" in run.text) == (not checked)


@pytest.mark.parametrize(
    "steps", [[WORK], ["stream", "capture", "launch ffma=10 stream=1", "end_capture", "graph times=5"]]
)
@pytest.mark.parametrize("count", ["sample", "exact"])
@pytest.mark.parametrize(("instructions", "expected"), [("all", (5 * 96, 0)), ("fp", (None, None))])
def test_integer_and_special_instructions_are_counted_on_request(
    probed, steps, count, instructions, expected
):
    (row,) = probed(*steps, options=["--count", count, "--instructions", instructions]).report["kernels"]
    assert (row["instructions"]["integer"], row["instructions"]["special"]) == expected
    assert (row["flop"]["fp32"], row["dram_bytes"]) == (100, None)


def test_a_missing_self_check_is_no_news_where_the_counters_work(probed, self_check):
    self_check.unlink()
    run = probed(WORK, counters="auto")
    assert (run.totals["source"], "No probes" in run.text) == ("counters", False)


@pytest.mark.parametrize(
    "option",
    [
        "--kernel=second",
        "--skip-kernel=steady",
        "--range=wanted",
        "--launch-skip=5",
        "--profile-from-start=off",
    ],
)
def test_launches_that_are_left_out_are_not_probed(probed, option):
    run = probed(WORK, "start", "push name=wanted", "launch kernel=second ffma=7", "pop", options=[option])
    assert (run.probed, run.totals["launches"], run.totals["flop"]["fp32"]) == ({"second": 1}, 1, 14)
