"""The steady state, of programs for the fake CUDA. Its GPU keeps its own time while it has work queued."""

import json

import pytest
from made_up import kernel, write_process, write_profile
from recorded_llama import recorded_llama

FORWARD = "bf16_gemm kernel=tensor m=4096 n=4096 k=4096 us=2000 times=2"
UPDATE = "launch kernel=multi_tensor_apply_kernel us=500 times=3"
STEP = [FORWARD, "launch kernel=loss us=500"] * 2 + [UPDATE]


def steps_record(seconds=0.1, count=20, idle=0.25):
    summary = {"count": count, "sum": count * seconds, "spread": 0, "min": seconds, "max": seconds}
    record = {"sign": "pattern", "marker": "k", "steps": count + 1, "seconds": summary}
    record |= {"median_seconds": seconds, "idle_seconds": idle * count * seconds, "startup_seconds": 1}
    return {"steps": record | {"slow_steps": 0, "slow_seconds": 0}}


def test_the_step_is_the_optimizers_and_leads_the_report(queued):
    run = queued("launch kernel=initialise us=9000", *STEP * 8)
    steady = run.report["steady"]
    assert (steady["steps"], steady["found_by"], steady["launches_per_step"]) == (8, "optimizer", 9)
    assert steady["step_seconds"] == pytest.approx(0.0105)
    assert steady["idle_fraction"] == pytest.approx(0, abs=1e-5)
    rate = 4 * 2 * 4096**3 / 0.0105
    assert steady["useful_flop_per_second"]["tensor_bf16"] == pytest.approx(rate)
    assert steady["flop_per_second"]["tensor_bf16"] == pytest.approx(rate)
    assert steady["flop_per_second"]["fp32"] is None
    assert steady["startup_seconds"] > 60
    assert run.stderr.splitlines()[3].startswith("10.5 ms a step (8 steps, after ")


def test_a_graphs_launch_is_a_step(queued):
    nodes = ["launch kernel=plain us=1000 stream=1 times=3", "launch kernel=other us=2000 stream=1"]
    steady = queued("capture", *nodes, "end_capture", "graph times=20").report["steady"]
    assert (steady["steps"], steady["step_seconds"]) == (20, pytest.approx(0.005))


def test_a_range_that_is_named_as_a_step_is_one(queued):
    step = ["push name=train_step", "launch us=1000 times=4", "pop"]
    steady = queued("launch us=1000 times=3", *step * 10).report["steady"]
    assert (steady["steps"], steady["found_by"], steady["marker"]) == (10, "range", "train step")
    assert steady["step_seconds"] == pytest.approx(0.004)


def test_a_recorded_llama_trains_in_steps_with_a_misaligned_vocabulary(workspace):
    report = workspace.report(recorded_llama(workspace, "train"))
    steady = report["steady"]
    assert (steady["steps"], steady["found_by"]) == (220, "optimizer")
    in_a_step = steady["useful_flop_per_second"]["tensor_bf16"] * steady["mean_step_seconds"]
    assert 220 * in_a_step == pytest.approx(report["totals"]["useful_flop"]["tensor_bf16"], rel=0.03)
    assert "Pad M from 32003 to 32064." in [finding["advice"] for finding in report["findings"][:3]]
    assert sum(report["totals"]["seconds_by_bound"].values()) > 0.85 * report["totals"]["gpu_seconds"]


def test_a_recorded_llama_generates_at_the_hosts_pace(workspace):
    report = workspace.report(recorded_llama(workspace, "generate"))
    assert (report["steady"]["steps"], report["steady"]["found_by"]) == (600, "token")
    assert report["findings"][0]["cause"] == "host_bound"


def test_the_runs_of_an_exact_count_keep_the_steps(exact):
    steady = exact("idle us=60000000", *["launch ffma=50 times=3", "launch kernel=other"] * 10).report[
        "steady"
    ]
    assert steady["flop_per_second"]["fp32"] * steady["mean_step_seconds"] == pytest.approx(300)


def test_phases_are_not_steps(fake):
    run = fake(*(f"launch kernel={name} times=30" for name in ["one", "two", "three"]))
    assert run.report["steady"] is None
    assert "a step" not in run.text


def test_mfu_is_of_useful_flops_and_the_datasheet(workspace):
    call = {"routine": "cublasGemmEx", "operands": "bf16", "sizes": {}, "precision": "tensor_bf16"}
    call |= {"flop": 1e12, "read_bytes": 0, "written_bytes": 0, "shared": False}
    product = kernel("k", 2e-3, 400, keys={"call": call, "in_steps": [0.5, 0.5]}, tensor_bf16=1.2e12)
    steady = workspace.report(write_profile(workspace.folder / "job", [product], device=steps_record()))[
        "steady"
    ]
    assert steady["flop_per_second"]["tensor_bf16"] == pytest.approx(1.2e14)
    assert (steady["mfu"], steady["mfu_peak"]) == (pytest.approx(100 / 989.4, rel=1e-3), "datasheet")


@pytest.mark.parametrize(("other", "found"), [(0.11, True), (0.4, False), (None, False)])
def test_ranks_have_a_steady_state_only_if_their_steps_agree(workspace, other, found):
    work = [kernel("k", keys={"in_steps": [1, 1]}, ffma=1e9)]
    write_process(workspace.folder / "job", work, 0, device=steps_record())
    write_process(workspace.folder / "job", work, 1, device=other and steps_record(other))
    steady = workspace.report("job")["steady"]
    assert (steady is not None) == found
    if found:
        assert steady["step_seconds"] == 0.11
        assert steady["flop_per_second"]["fp32"] == pytest.approx(2e11 / 2 + 2e11 / 2.2)


def test_diff_leads_with_the_step(workspace, diff):
    for folder, seconds, idle in [("old", 0.1, 0.5), ("new", 0.05, 0)]:
        work = [kernel("k", keys={"in_steps": [1, 1]}, ffma=1e9)]
        write_profile(workspace.folder / folder, work, device=steps_record(seconds, idle=idle))
    result = diff(gate=())
    assert "A step 100 ms -> 50.0 ms: -50.0%, faster" in result.stdout
    assert "Idle share of a step 50% -> 0%" in result.stdout
    assert result.report["steady"]["step_seconds"]["percent"] == pytest.approx(-50)


def test_diff_does_not_compare_a_step_with_a_part_of_one(workspace, diff):
    for folder, count in [("old", 20), ("new", 80)]:
        work = [kernel("k", keys={"in_steps": [1, 1]}, ffma=1e9)]
        write_profile(workspace.folder / folder, work, device=steps_record(2 / count, count))
    assert diff(gate=()).report["steady"] is None


def test_ranges_have_entries_wall_time_and_their_childrens_work(workspace, fake):
    load = ["push name=load", "sleep ms=20", "pop"]
    solve = ["push name=solve", "launch ffma=50 us=10 times=2", "pop"]
    fake("sync", *["push name=frame", *load, *solve, "launch ffma=50 us=10", "pop"] * 6)
    ranges = {row["range"]: row for row in workspace.report("out", "--by", "range")["ranges"]}
    frame, loading = ranges["frame"], ranges["frame / load"]
    assert (frame["entries"], frame["launches"], frame["inclusive"]["launches"]) == (6, 6, 18)
    assert frame["inclusive"]["flop"]["fp32"] == 1800
    assert (loading["entries"], loading["launches"]) == (6, 0)
    assert frame["wall_seconds"] >= loading["wall_seconds"] >= loading["idle_seconds"] > 0.1
    text = workspace.run(workspace.flopstat, "report", "out", "--by", "range").stdout
    assert "  frame\n" in text
    assert "    load\n" in text


def test_a_report_can_keep_only_some_kernels_or_ranges(workspace, fake, formatted):
    step = ["push name=a", "launch ffma=5", "launch kernel=other ffma=7", "pop", "launch ffma=5"]
    fake(*step * 30)
    for options, flop in [
        (["--kernel", "^pl"], 600),
        (["--range", "a"], 720),
        (["--range=a", "--kernel=pl"], 300),
    ]:
        report = workspace.report("out", *options)
        assert (report["totals"]["flop"]["fp32"], report["totals"]["idle_seconds"]) == (flop, None)
        assert (report["steady"]["steps"], report["steady"]["idle_fraction"]) == (30, None)
    assert "--range=a --details" in formatted("out", "text", "--range", "a")
    assert json.loads(formatted("out", "perfetto", "--range", "a"))["traceEvents"] == []
    assert "No launch matches" in formatted("out", "html", "--kernel", "absent")
    wrong = workspace.run(workspace.flopstat, "report", "out", "--kernel", "(")
    assert (wrong.status, wrong.stderr.startswith("flopstat: --kernel: ")) == (2, True)
