import json

import pytest

PLAIN = "launch kernel=plain ffma=100"
GRAPH = ["capture", PLAIN + " stream=1", "end_capture"]
SETUPS = pytest.mark.parametrize("setup", [[], ["stream"]], ids=["replayed", "in_epochs"])


def within(name, *steps):
    return [f"push name={name}", *steps, "pop"]


@pytest.fixture
def by_range(workspace):
    """One figure of each row of the latest profile, whose rows must be of one kernel."""

    def figures(key="launches"):
        rows = workspace.report("out", "--by", "range")["kernels"]
        return {row["range"] or "": row["flop"]["fp32"] if key == "fp32" else row[key] for row in rows}

    return figures


def test_a_launch_belongs_to_the_ranges_open_at_its_launch(fake, by_range):
    queued = ["stream", "launch kernel=plain waits=1", *within("a", PLAIN, *within("b", PLAIN, PLAIN), PLAIN)]
    fake(*queued, "release", "sync", options=["--count", "off"])
    assert by_range() == {"": 1, "a": 2, "a / b": 2}


def test_every_form_of_call_names_a_range(fake, by_range):
    steps = []
    for api in ["narrow", "wide", "ex", "registered", "null"]:
        steps += [*within(f"{api} api={api}", PLAIN), f"begin name={api} api={api}", PLAIN, "end"]
    fake(*steps)
    assert by_range() == dict.fromkeys(["narrow", "wideé€😀", "ex", "registered", "(unnamed)"], 2)


def test_each_domain_has_its_own_stack_and_a_librarys_is_ignored(fake, by_range):
    opened = ["push name=mine domain=app api=registered", "push name=plain", "push name=ncclSend domain=NCCL"]
    fake(*opened, PLAIN, "pop domain=app", PLAIN, "pop domain=NCCL", PLAIN, "pop", "pop", "pop", PLAIN)
    assert by_range() == {"mine / plain": 1, "plain": 2, "": 1}


def test_ranges_that_are_never_closed_stop_at_a_depth(fake, by_range):
    fake(*["push name=a"] * 100, PLAIN, *["pop"] * 99, PLAIN)
    assert by_range() == {" / ".join(["a"] * 32): 1, "a": 1}


def test_pytorchs_sequence_numbers_are_dropped(fake, by_range):
    fake(*within("aten::mm,_seq_=_#,_op_id_=_7", PLAIN) * 3)
    assert by_range() == {"aten::mm": 3}


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["push name=a", "{launch} on=loader"], {"": 1}),
        (["push name=a", "push name=b on=loader", "{launch} on=loader", "{launch}"], {"a": 1, "b": 1}),
        (
            ["begin name=a", "begin name=b", "{launch} on=loader", *within("c", "{launch}")],
            {"a / b": 1, "c": 1},
        ),
        (["begin name=a", "begin name=b on=x", "{launch} on=x", "{launch} on=y"], {"b": 1, "(ambiguous)": 1}),
        (["push name=backward", "push name=read on=loader", "{launch} on=pt_autograd_0"], {"backward": 1}),
        (["push name=a", "push name=b on=pt_autograd_0", "{launch} on=pt_autograd_0"], {"a / b": 1}),
        (["push name=a on=x", "{launch} on=x", "{launch} on=pt_autograd_0"], {"a": 2}),
        (["push name=a on=x", "{launch} on=x", "retire on=x", "{launch} on=pt_autograd_0"], {"a": 1, "": 1}),
        (
            ["push name=a", "push name=b on=x", "{launch} on=x", "{launch} on=pt_autograd_0"],
            {"b": 1, "(ambiguous)": 1},
        ),
    ],
)
def test_which_threads_ranges_count(fake, by_range, steps, expected):
    run = fake("sync", *(step.format(launch=PLAIN) for step in steps))
    assert by_range() == expected
    assert ("(ambiguous)" in run.text) == ("(ambiguous)" in expected)


@pytest.mark.parametrize("us", [0.1, 100], ids=["at_one_duration", "longer"])
@pytest.mark.parametrize(
    ("setup", "times", "turns"),
    [([], 1, 1), ([], 30, 1), (["stream"], 30, 1), ([], 1, 30), (["stream"], 1, 30)],
)
def test_the_same_arguments_can_do_other_work_in_another_range(fake, by_range, us, setup, times, turns):
    launch = f"{PLAIN} us={us} times={times}"
    fake(*setup, *["scale by=1", *within("2N", launch), "scale by=10", *within("20N", launch)] * turns)
    launches = times * turns
    assert by_range("fp32") == {"2N": 200 * launches, "20N": 2000 * launches}
    if us == 100:
        assert by_range("seconds") == pytest.approx({"2N": launches * 1e-4, "20N": launches * 1e-3}, rel=0.02)


@SETUPS
def test_ever_new_names_change_no_total_and_are_not_counted_anew(fake, workspace, by_range, setup):
    def profile(*step):
        run = fake(*setup, *step * 700, env={"FAKE_EPOCHS": "epochs"})
        epochs = (workspace.folder / "epochs").read_text().split()
        (workspace.folder / "epochs").unlink()
        return run.kernel("plain"), len(epochs)

    bare, bare_epochs = profile(PLAIN + " times=2")
    ranged, epochs = profile(*within("step_#", *within("forward", PLAIN), PLAIN))
    for key in ["launches", "flop", "dram_bytes", "counted_fraction", "basis"]:
        assert ranged[key] == bare[key]
    assert ranged["seconds"] == pytest.approx(bare["seconds"], rel=1e-3)
    assert epochs <= bare_epochs + 1
    flops = by_range("fp32")
    assert len(flops) < 520
    assert flops["step 0"] == flops["step 200 / forward"] == 200
    assert flops["(other ranges)"] == flops["(other ranges) / forward"] > 80_000


def test_a_new_name_still_gets_a_row_after_a_long_series(fake, by_range):
    fake(*within("step_#", PLAIN) * 600, *within("evaluate", PLAIN))
    assert by_range()["evaluate"] == 1


@pytest.mark.parametrize("keep", [0, 1], ids=["whole", "unrolled"])
def test_a_replay_belongs_to_the_range_at_its_launch(fake, by_range, keep):
    warm_up = [] if keep else within("warm", PLAIN + " stream=1 times=3")
    captured = within("capture", *GRAPH[:2], f"end_capture keep={keep}")
    fake("stream", *warm_up, *captured, *within("a", "graph times=9"), *within("b", "graph times=4"), "graph")
    assert by_range("fp32") == {"a": 1800, "b": 800, "": 200} | ({} if keep else {"warm": 600})


def test_a_replay_has_its_range_with_counting_off(fake, by_range):
    fake("stream", *GRAPH, *within("a", "graph times=3"), "graph", options=["--count", "off"])
    assert by_range() == {"a": 3, "": 1}


def test_kernels_that_show_only_in_the_trace_have_their_range(fake, by_range):
    conditional = [*GRAPH[:2], "end_capture with=conditional"]
    fake("stream", *conditional, *within("a", "graph times=2"), *within("b", "launch api=legacy"), "graph")
    assert by_range() == {"a": 2, "b": 1, "": 1}


@pytest.mark.parametrize("trap", ["no_records", "zero_times"])
def test_a_launch_whose_record_is_lost_keeps_its_range(fake, by_range, trap):
    fake(*within("a", PLAIN, PLAIN), PLAIN, env={"FAKE_TRAP": trap}, options=["--count", "off"])
    assert by_range() == {"a": 2, "": 1}


def test_exact_counts_of_a_graph_keep_their_ranges(exact, by_range):
    exact("stream", *GRAPH[:2], "end_capture keep=1", "graph", "scale by=10", *within("a", "graph times=2"))
    assert by_range("fp32") == {"": 200, "a": 4000}


def test_exact_counts_are_exact_in_each_range(exact, by_range):
    launch = PLAIN + " us=0.1 seeds=1 times=2"
    run = exact(*[step for by in (1, 10, 3) for step in [f"scale by={by}", *within(by, launch)]], launch)
    assert by_range("fp32") == {"1": 400, "10": 4000, "3": 1200, "": 1200}
    assert set(by_range("basis").values()) == {run.totals["basis"]} == {"exact"}


def test_exact_totals_survive_names_that_differ_between_runs(workspace, by_range):
    script = f'exec "$0" "push name=$$" "{PLAIN} times=3"'
    run = workspace.profile("sh", "-c", script, workspace.bin / "fake_program", options=["--count", "exact"])
    assert (run.totals["basis"], list(by_range("fp32").values())) == ("exact", [600])


def test_range_selects_launches_by_their_path(fake, by_range):
    inner = within("b", PLAIN, "graph", "launch api=legacy")
    run = fake(
        "stream", *GRAPH, PLAIN, *within("a", PLAIN, *inner[:3], "pop"), *inner, options=["--range", "a / b"]
    )
    assert by_range() == {"a / b": 2}
    assert run.report["notes"] == ["Launches that the filters left out: 5."]


@pytest.mark.parametrize(
    ("steps", "warning"),
    [(within("a", PLAIN), "matched no range that had a launch"), ([PLAIN], "no launch was in an NVTX range")],
)
def test_a_range_filter_that_matches_nothing_warns(fake, steps, warning):
    assert warning in fake(*steps, env={"FLOPSTAT_RANGE": "z"}).text


def test_a_program_that_never_starts_cuda_is_unharmed(workspace):
    run = workspace.run(
        workspace.flopstat, workspace.bin / "fake_program", *within("a"), "pop", "push name=b"
    )
    assert (run.status, run.stdout) == (0, "")
    assert "did not start CUDA" in run.text
    assert not list(workspace.folder.iterdir())


def test_ranges_do_no_arithmetic_and_survive_a_fork(fake, by_range):
    run = fake("traps", *within("a", PLAIN, "fork", PLAIN + " times=30"))
    assert (run.said["child"], by_range()) == (7, {"a": 31})


def test_another_nvtx_tool_is_left_in_place(fake, by_range):
    run = fake(*within("a", PLAIN), env={"NVTX_INJECTION64_PATH": "libother.so"})
    assert "NVTX_INJECTION64_PATH names another tool" in run.text
    assert by_range() == {"": 1}


@pytest.mark.parametrize(
    ("first", "ranges"), [(["sync"], ["a"]), ([], [None])], ids=["cuda_first", "nvtx_first"]
)
def test_the_cuda_variable_alone_gives_ranges_if_cuda_starts_first(workspace, first, ranges):
    env = {"CUDA_INJECTION64_PATH": workspace.library, "FLOPSTAT_OUTPUT": "out"}
    assert workspace.run(workspace.bin / "fake_program", *first, *within("a", PLAIN), env=env).status == 0
    (file,) = workspace.folder.glob("out/process-*")
    records = map(json.loads, file.read_text().splitlines())
    assert [record.get("range") for record in records if record["type"] == "work"] == ranges
