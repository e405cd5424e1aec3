"""The CSV, Markdown, Perfetto and SVG reports. test_page.py has the tests that need a browser."""

import csv
import io
import json
import re
from collections import defaultdict
from itertools import pairwise
from xml.etree import ElementTree

import pandas
import pytest
from made_up import HOSTILE, RECORDED, kernel, write_hostile, write_process, write_profile, write_ranks
from markdown_it import MarkdownIt

FORMATS = ["csv", "markdown", "perfetto", "svg", "html"]


def spelled(name):
    return re.sub("[\0-\x1f]", lambda found: f"\\x{ord(found[0]):02x}", name).replace(
        "\uffff", r"\xef\xbf\xbf"
    )


def counters(trace):
    """The (seconds, value) steps of each (process, counter)."""
    steps = defaultdict(list)
    for event in json.loads(trace)["traceEvents"]:
        assert {"ph", "name", "pid", "tid", "ts", "args"} == event.keys()
        if event["ph"] == "C":
            steps[event["pid"], event["name"]].append((event["ts"] / 1e6, event["args"]["value"]))
    return steps


def integral(steps, name):
    tracks = [track for (_, counter), track in steps.items() if counter == name]
    return sum(value * (end - start) for track in tracks for (start, value), (end, _) in pairwise(track))


def svg_text(source):
    return " ".join(text.text.strip() for text in ElementTree.fromstring(source).iterfind(".//{*}text"))


def svg_points(source):
    """Where each point is, by its row's name."""
    points = {}
    for point in ElementTree.fromstring(source).iterfind(".//*[@class='point']"):
        place = re.findall(r"[\d.]+", point.find("*[@transform]").get("transform"))
        points[point.findtext("{*}title").split(": ")[0]] = tuple(map(float, place))
    return points


@pytest.mark.parametrize("by", ["kernel", "size", "rank", "range"])
def test_pandas_reads_the_json_reports_figures_from_the_csv(workspace, formatted, by):
    table = pandas.read_csv(io.StringIO(formatted(RECORDED, "csv", "--by", by)))
    rows = workspace.report(RECORDED, "--by", by)["kernels"]
    assert table["name"].tolist() == [row["name"] for row in rows]
    assert table["bound"].fillna("").tolist() == [row["bound"] or "" for row in rows]
    assert table["peak_is_ceiling"].dtype == bool
    columns = {
        key: [row[key] for row in rows] for key in ["launches", "seconds", "dram_bytes", "percent_of_peak"]
    }
    for group in ["flop", "op", "flop_per_second", "instructions"]:
        columns |= {f"{group}_{key}": [row[group][key] for row in rows] for key in rows[0][group]}
    for heading, values in columns.items():
        expected = [float("nan") if value is None else value for value in values]
        assert table[heading].tolist() == pytest.approx(expected, rel=1e-5, nan_ok=True), heading


def test_an_unknown_count_is_an_empty_cell(workspace, formatted):
    folder = write_profile(workspace.folder / "job", [kernel("copy"), kernel("other", counted=False)])
    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(formatted(folder, "csv")))}
    assert (rows["copy"]["flop_fp32"], rows["other"]["flop_fp32"], rows["other"]["dram_bytes"]) == (
        "0",
        "",
        "",
    )


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_no_cell_is_a_formula(workspace, formatted, delimiter):
    text = formatted(write_hostile(workspace.folder / "job"), "csv", "--by", "range")
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]
    table = pandas.read_csv(io.StringIO(text))
    for column in ["name", "symbol", "range"]:
        assert table[column].tolist()[:4] == [*HOSTILE[:3], "'=1+1;'=2+2"]


def test_markdown_says_what_the_text_says(formatted):
    text = formatted(RECORDED, "markdown", "--top", "3")
    assert f"- {formatted(RECORDED, 'text').splitlines()[2]}\n" in text
    assert MarkdownIt().enable("table").render(text).count("<tr>") == (1 + 1) + (1 + 3)  # a finding, and rows
    assert "Not listed: 49 kernels" in text


def test_names_add_no_markup_to_markdown(workspace, formatted):
    text = formatted(write_hostile(workspace.folder / "job"), "markdown")
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(text)
    spans = [span for block in blocks for span in block.children or []]
    assert {span.type for span in spans} == {"text", "code_inline"}
    assert {spelled(name).replace("\\|", "\\ |") for name in HOSTILE[3:]} <= {span.content for span in spans}
    assert not [span for span in spans if span.type == "text" and re.search(r"www\.|@", span.content)]
    cells = [block.content for block in blocks if block.type == "inline" and block.level == 4]
    last_cells = cells[cells.index("calls") :: 11]
    assert len(last_cells) == 1 + len(HOSTILE) + 2
    assert all(re.fullmatch("calls|100", cell) for cell in last_cells)


def test_the_traces_counters_integrate_to_the_totals(workspace, formatted):
    steps, totals = counters(formatted(RECORDED, "perfetto")), workspace.report(RECORDED)["totals"]
    assert integral(steps, "BF16 tensor FLOP/s") == pytest.approx(totals["flop"]["tensor_bf16"])
    assert integral(steps, "FP32 FLOP/s") == pytest.approx(totals["flop"]["fp32"])
    assert integral(steps, "DRAM bytes/s") == pytest.approx(totals["dram_bytes"])
    assert integral(steps, "GPU busy %") / 100 == pytest.approx(totals["busy_seconds"], rel=0.01)
    assert integral(steps, "Paused by flopstat %") / 100 == pytest.approx(
        totals["counting_seconds"], rel=0.01
    )
    for track in steps.values():
        assert track == sorted(track)
        assert track[-1][1] == 0


def test_ranks_with_one_pid_have_tracks_of_their_own(workspace, formatted):
    trace = formatted(write_ranks(workspace.folder / "job", 12, slowest=2), "perfetto")
    names = [event["args"]["name"] for event in json.loads(trace)["traceEvents"] if "name" in event["args"]]
    assert [name.split(" pid")[0] for name in names] == [f"rank {rank}, node{rank}" for rank in range(12)]
    assert integral(counters(trace), "FP32 FLOP/s") == pytest.approx(12 * 100 * 4e10)


def test_names_stay_text_in_the_trace_and_the_svg(workspace, formatted):
    folder = write_hostile(workspace.folder / "job")
    assert HOSTILE[1] in json.loads(formatted(folder, "perfetto"))["traceEvents"][0]["args"]["name"]
    source = formatted(folder, "svg")
    assert svg_points(source).keys() == set(map(spelled, HOSTILE))
    tags = {node.tag.split("}")[1] for node in ElementTree.fromstring(source).iter()}
    assert tags <= {"svg", "g", "rect", "line", "path", "circle", "text", "title"}


def test_a_name_is_not_cut_into_invalid_utf8(workspace, formatted):
    kernels = [kernel("x" * shift + "\u884c\u5217" * 40, ffma=1e9) for shift in range(3)]
    assert len(svg_points(formatted(write_profile(workspace.folder / "job", kernels), "svg"))) == 3


def test_a_point_is_at_its_intensity_and_rate(workspace, formatted):
    source = formatted(write_profile(workspace.folder / "job", [kernel("k", ffma=5e8, dram=1e8)]), "svg")
    ticks = {text.text: text for text in ElementTree.fromstring(source).iterfind(".//{*}text")}
    expected = float(ticks["10"].get("x")), float(ticks["1 T"].get("y")) - 4
    assert svg_points(source)["k"] == pytest.approx(expected, abs=0.1)
    for roof in ["DRAM 3.19 TB/s", "L2 7.00 TB/s", "FP32 66.3 TFLOP/s"]:
        assert roof in ticks


def test_the_roofline_accounts_for_every_kernel(workspace, formatted):
    kernels = [kernel("cached", ffma=1e9, dram=0), kernel("copy"), kernel("other", counted=False)]
    kernels.append(kernel("unread", ffma=1e9, dram=None))
    source = formatted(write_profile(workspace.folder / "job", kernels), "svg")
    assert list(svg_points(source)) == ["cached"]
    assert "beyond the axes" in svg_text(source)
    for why in ["with no FLOPs", "not counted", "whose bytes were not counted"]:
        assert f"1 kernel (25% of the time) {why}" in svg_text(source)


def test_roofs_say_where_they_are_from(workspace, formatted):
    folder = write_process(workspace.folder / "job", [kernel("k", ffma=1e9)], 0)
    write_process(folder, [kernel("k", ffma=1e9)], 1, device={"name": "Half", "multiprocessors": 66})
    text = svg_text(formatted(folder, "svg"))
    assert "FP32 66.9 TFLOP/s (ceiling)" in text
    assert "several models" in text


ODD_PROFILES = {
    "no_kernels": ([], {}),
    "no_time": ([kernel("k", seconds=0, ffma=1)], {}),
    "no_counters": ([kernel("k", counted=False)], {}),
    "unreadable": ([kernel("k", ffma=1e9, dram=None, l2=None)], {}),
    "extreme": ([kernel("k", seconds=1e-300, ffma=1e18, dram=1e-300), kernel("l", 1e6, ffma=1e-9)], {}),
    "no_series": ([kernel("k", ffma=1e9)], {"series": {"busy": [], "paused": []}}),
    "no_peaks": (
        [kernel("k", dfma=1e9)],
        {"device": {"uuid": "", "compute_capability": 10, "dram_ceiling": 0}},
    ),
    "incomplete": ([kernel("k", ffma=1e9)], {"process": {"state": "running"}}),
}


@pytest.mark.parametrize("odd", ODD_PROFILES)
def test_an_odd_profile_gives_sound_output(workspace, formatted, odd):
    kernels, changes = ODD_PROFILES[odd]
    folder = write_profile(workspace.folder / "job", kernels, **changes)
    output = {name: formatted(folder, name) for name in FORMATS}
    for name, text in output.items():
        assert not re.findall(r".{0,40}(?:\b|[MLVH])(?:nan|inf)(?![a-z]).{0,20}", text), name
    assert len(pandas.read_csv(io.StringIO(output["csv"]))) == len(kernels)
    assert all(track[-1][1] == 0 for track in counters(output["perfetto"]).values())
    assert "FLOP/s" in svg_text(output["svg"])


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_tells_of_an_incomplete_profile(workspace, name):
    folder = write_profile(workspace.folder / "job", [kernel("k")], process={"state": "running"})
    run = workspace.run(workspace.flopstat, "report", folder, "--format", name)
    assert "Incomplete" in (run.stdout if name in ["html", "markdown"] else run.stderr)
