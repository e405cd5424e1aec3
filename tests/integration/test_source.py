"""FLOPs by source line, from the fake GPU's counts for the kernels of tests/data/lined.cu."""

import csv
import io
import os
import re

import pytest
from lined import (
    LINES,
    MARKUP,
    ONE_BLOCK,
    SOURCE,
    THREE_LOOPS,
    change_source_records,
    line_of,
    place,
    point_at,
)
from made_up import RECORDED
from markdown_it import MarkdownIt

BY_SOURCE = ["--by", "source"]


@pytest.fixture
def rows(workspace):
    """The rows by their names. Whatever the test, each kernel's must sum to its FLOPs."""

    def read(*options, folder="out"):
        found = workspace.report(folder, *BY_SOURCE, *options)["kernels"]
        for kernel in workspace.report(folder, *options)["kernels"]:
            own = [row["flop"] for row in found if row["kernel"] == kernel["name"]]
            for precision, flop in kernel["flop"].items():
                counts = [each[precision] for each in own]
                assert counts == [None] if flop is None else sum(counts) == flop
        return {row["name"]: row for row in found}

    return read


def flops(rows, precision="fp32", key="flop"):
    return {name: row[key][precision] for name, row in rows.items() if row[key][precision]}


def test_the_lines_of_a_block_share_its_counts(probed, rows):
    probed(f"{ONE_BLOCK} times=3", options=["--count", "exact"])
    found = rows()
    assert flops(found) == flops(found, key="flop_at_most") == {place("once"): 600, place("thrice"): 1800}
    assert flops(found, "fp64") == {place(MARKUP): 600}
    once = found[place("once")]
    assert (once["file"], once["line"], once["kernel"]) == (str(SOURCE), line_of("once"), "one_block")
    assert once["text"] == LINES[line_of("once") - 1].strip()
    assert (once["seconds"], once["basis"], once["source"], once["no_line"]) == (
        None,
        "exact",
        "probes",
        None,
    )


@pytest.mark.parametrize("counters", ["off", "auto"])
def test_launches_that_were_not_probed_have_lines_too(probed, rows, counters):
    run = probed(f"{ONE_BLOCK} times=1000", counters=counters)
    assert run.probed["one_block"] < 100
    assert flops(rows()) == {place("once"): 200_000, place("thrice"): 600_000}


def test_another_kind_of_instruction_tells_blocks_apart(probed, rows):
    probed("launch module=lined kernel=loop_and_tail ffma=100000000007 dfma=7 us=1e4")
    assert flops(rows()) == {place("loop"): 200_000_000_000, place("tail"): 14}


def test_lines_that_the_counts_do_not_tell_apart_get_none(probed, rows):
    probed("launch module=lined kernel=two_loops ffma=500")
    found = rows()
    assert flops(found) == {"two_loops (not told apart)": 1000}
    assert found["two_loops (not told apart)"]["line"] == 0
    assert found[place("first loop")]["flop_at_most"]["fp32"] == 1000


def test_a_line_gets_what_it_has_in_every_case(probed, rows):
    probed(THREE_LOOPS)
    found = rows()
    assert flops(found) == {place("floats"): 1940, "three_loops (not told apart)": 60}
    assert [found[place(line)]["flop_at_most"]["fp32"] for line in ("floats", "both")] == [2000, 60]


def test_sampled_counts_leave_no_rounding_untold(probed, rows):
    launches = [each for by in (1, 2, 4, 7) for each in (f"scale by={by}", f"{ONE_BLOCK} times=150")]
    run = probed(*launches)
    found = rows()
    assert set(found) == {place("once"), place("thrice"), place(MARKUP)}
    assert found[place("once")]["flop"]["fp32"] == pytest.approx(run.totals["flop"]["fp32"] / 4, abs=1)
    assert found[place("once")]["basis"] == "sampled"


def test_a_warpgroup_product_is_on_the_line_of_its_fence(probed, rows):
    probed("launch module=lined kernel=product bf16=4096000 ffma=32000")
    found = rows()
    assert (flops(found, "tensor_bf16"), flops(found)) == (
        {place("fence"): 4096000},
        {place("between"): 64000},
    )


@pytest.mark.parametrize("options", [[], ["--count", "exact"]])
def test_a_graphs_nodes_have_lines(probed, rows, options):
    probed("stream", "capture", f"{ONE_BLOCK} stream=1", "end_capture", "graph times=50", options=options)
    assert flops(rows()) == {place("once"): 10_000, place("thrice"): 30_000}


def test_a_kernel_and_a_range_can_be_chosen(probed, rows):
    probed("push name=early", ONE_BLOCK, THREE_LOOPS, "pop", "push name=late", f"{ONE_BLOCK} times=4", "pop")
    assert flops(rows("--range", "late")) == {place("once"): 800, place("thrice"): 2400}
    assert flops(rows("--range", "early", "--kernel", "one_")) == {place("once"): 200, place("thrice"): 600}


def test_processes_are_summed(workspace, probed, rows):
    probed(ONE_BLOCK)
    (file,) = (workspace.folder / "out").glob("*.jsonl")
    other = re.sub(r'"pid":\d+', '"pid":1', file.read_text())
    file.with_name("process-other-1.flopstat.jsonl").write_text(other)
    assert flops(rows()) == {place("once"): 400, place("thrice"): 1200}


def test_a_kernel_without_lines_has_one_row_that_says_why(probed, rows):
    probed("launch ffma=7", "launch kernel=allocates ffma=5", "launch kernel=moves", ONE_BLOCK)
    found = rows("--flops", "one_block=50")
    assert {name: (row["no_line"], row["flop"]["fp32"]) for name, row in found.items()} == {
        "steady (no lines: compile with -lineinfo)": ("no_line_table", 14),
        "allocates (no lines: not counted)": ("uncounted", None),
        "one_block (no lines: given by --flops)": ("given", 50),
    }


def test_the_counters_alone_give_no_lines(probed, rows):
    probed(ONE_BLOCK, counters="auto", options=["--probes", "off"])
    assert flops(rows()) == {"one_block (no lines: they need probes)": 800}


@pytest.mark.parametrize("folder", [RECORDED, RECORDED.with_name("probes-h100")])
def test_an_older_profile_has_no_lines(rows, folder):
    assert {row["line"] for row in rows(folder=folder).values()} == {0}


def test_the_text_has_each_line_with_its_source(workspace, probed):
    run = probed(ONE_BLOCK, THREE_LOOPS, options=BY_SOURCE)
    assert f"75% FP32 600 {place('thrice')} FMA(float), FMA(float)," in run.text
    assert f">97% FP32 >1.94 k 2.00 k {place('floats')} REPEAT(" in run.text
    assert f"60 (not told apart) n/a FP32 n/a 60 {place('both')}" in run.text
    short = workspace.run(workspace.flopstat, "report", "out", *BY_SOURCE, "--top", "4").stdout
    assert (short.count("lined.cu:"), max(map(len, short.splitlines())) <= 80) == (3, True)
    assert "Not listed: 5 rows." in short


def test_csv_has_the_rows_of_json(probed, rows, formatted):
    probed(ONE_BLOCK, THREE_LOOPS, "launch kernel=allocates ffma=5")
    table = list(csv.DictReader(io.StringIO(formatted("out", "csv", *BY_SOURCE))))
    found = rows()
    assert [line["name"] for line in table] == list(found)
    for line in table:
        for key in ("flop", "flop_at_most"):
            count = found[line["name"]][key]["fp32"]
            assert line[f"{key}_fp32"] == ("" if count is None else str(count))


def test_markdown_keeps_source_as_text(probed, formatted):
    probed(ONE_BLOCK)
    page = MarkdownIt().enable("table").render(formatted("out", "markdown", *BY_SOURCE))
    assert f"<code>{place(MARKUP)}</code>" in page
    assert "// &lt;b&gt;&quot;double&quot; | `x`&lt;/b&gt;</code>" in page


def texts(rows):
    return {row["text"] is not None for row in rows.values()}


def test_text_is_shown_only_while_the_file_is_as_it_was(workspace, probed, rows):
    probed(ONE_BLOCK)
    copy = workspace.folder / "lined.cu"
    point_at(workspace.folder / "out", copy)
    assert texts(rows()) == {False}
    copy.write_text(SOURCE.read_text())
    assert texts(rows()) == {True}
    copy.write_text(SOURCE.read_text().replace("once", "ONCE"))
    assert (texts(rows()), flops(rows())[place("once")]) == ({False}, 200)


@pytest.mark.parametrize("digest", [{}, {"digest": 0}])
def test_a_profile_cannot_bring_another_file_into_a_report(workspace, probed, formatted, digest):
    probed(ONE_BLOCK)
    other = workspace.folder / "private.cu"
    other.write_text("for my eyes only\n" * 100)
    change_source_records(workspace.folder / "out", lambda it: it["files"][0].update(digest, path=str(other)))
    for name in ["text", "json", "csv", "markdown", "html"]:
        report = formatted("out", name, *BY_SOURCE)
        assert ("private.cu" in report, "my eyes" in report) == (True, False)


def test_a_pipe_in_place_of_the_source_is_not_waited_for(workspace, probed, rows):
    probed(ONE_BLOCK)
    os.mkfifo(workspace.folder / "pipe")
    point_at(workspace.folder / "out", workspace.folder / "pipe")
    assert texts(rows()) == {False}


@pytest.mark.parametrize(("later", "more", "shown"), [(0, "", True), (5, "", False), (0, "\n", False)])
def test_a_file_that_changed_after_compiling_is_not_shown(workspace, probed, rows, later, more, shown):
    # The line table is given a folder with a name of the same length: the one that the program runs in.
    built, folder = workspace.bin.parent / "tests", bytes(SOURCE.parent)
    code = (
        (built / "lined.90a.cubin")
        .read_bytes()
        .replace(folder + b"\0", b".".ljust(len(folder), b"/") + b"\0")
    )
    (workspace.folder / "moved.90a.cubin").write_bytes(code)
    copy = workspace.folder / "lined.cu"
    copy.write_text(SOURCE.read_text() + more)
    os.utime(copy, (0, SOURCE.stat().st_mtime + later))
    probed(f"{ONE_BLOCK} module={os.path.relpath(workspace.folder / 'moved', built)}")
    assert (texts(rows()), rows()[place("once")]["file"][0]) == ({shown}, ".")


@pytest.mark.parametrize(
    "change",
    [
        {"kernel": 99},
        {"files": []},
        {"blocks": [[]]},
        {"blocks": [[{"line": 1, "counter": "fused", "amount": 1}]]},
        {"blocks": [[{"line": 1, "counter": "ffma", "amount": 1}]] * 20_000},
    ],
)
def test_a_damaged_record_is_refused(workspace, probed, change):
    probed(ONE_BLOCK)
    change_source_records(workspace.folder / "out", lambda record: record.update(change))
    run = workspace.run(workspace.flopstat, "report", "out", *BY_SOURCE)
    assert (run.status, ".jsonl, line " in run.text) == (2, True)
