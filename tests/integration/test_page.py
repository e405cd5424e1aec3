"""The HTML report and the SVG in headless Chromium."""

from itertools import combinations

import pytest
from browser import PROGRAM, Browser
from lined import LINES, MARKUP, ONE_BLOCK, THREE_LOOPS, line_of, point_at
from made_up import HOSTILE, RECORDED, kernel, many_kernels, write_hostile, write_profile, write_ranks

pytestmark = pytest.mark.skipif(PROGRAM is None, reason="needs chromium-headless-shell or chromium")

NAMES = "#rows tbody th"
KERNELS = [
    kernel("gemm", 4e-3, tensor_bf16=3e12, ffma=1e8, dram=1e9),
    kernel("triad", 3e-3, ffma=7e8, dram=8.4e9, l2=8.4e9),
    kernel("copy", 2e-3, launches=90),
    kernel("unknown", 1e-3, counted=False),
    kernel("solve", 1e-5, launches=1000, dfma=1e7, dram=1e6, l2=2e6),
]


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield Browser(playwright)


@pytest.fixture
def show(workspace, formatted, browser):
    """Opens a report. Whatever the test then does, the page must ask for nothing and log nothing."""
    opened = []

    def show(folder=None, name="html", options=(), **view):
        file = workspace.folder / f"report.{name}"
        file.write_text(formatted(folder or write_profile(workspace.folder / "job", KERNELS), name, *options))
        browser.open(file, **view)
        opened.append(file.as_uri())
        return browser

    yield show
    browser.value("0")
    assert (browser.requests, browser.complaints) == (opened, [])


@pytest.mark.parametrize("by", ["kernel", "size", "rank", "range"])
def test_the_page_leads_with_the_answer_and_has_every_row(workspace, formatted, show, by):
    page = show(RECORDED, options=["--by", by])
    assert page.each(".answer li")[0] == formatted(RECORDED, "text").splitlines()[2]
    rows = workspace.report(RECORDED, "--by", by)["kernels"]
    for title, row in zip(page.each(NAMES, "it.title"), rows, strict=True):
        assert row["name"] in title
    assert page.each(".point")


def test_a_finding_leads_to_its_kernel(workspace, show):
    page = show(workspace.data / "demo-h100")
    first = workspace.report(workspace.data / "demo-h100")["findings"][0]
    assert page.each(".findings em")[0] == first["advice"]
    page.click(".findings li:first-child")
    assert page.each("tr:target th", "it.title") == [first["where"]]


def test_the_policy_refuses_any_other_script(show):
    page = show()
    page.value("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = true'}))")
    assert page.value("typeof ran") == "undefined"
    assert "Content Security Policy" in str(page.complaints)
    page.complaints.clear()


def test_a_heading_sorts_by_value_with_the_unknown_last(show):
    page = show()
    page.click("#rows thead th:nth-child(8)")
    assert page.each(NAMES) == ["gemm", "solve", "triad", "copy", "unknown"]
    page.click("#rows thead th:nth-child(8)")
    assert page.each(NAMES) == ["copy", "triad", "solve", "gemm", "unknown"]
    assert page.each("[aria-sort=ascending]") == ["FLOP/s"]
    page.click("#rows thead th:first-child")
    assert page.each(NAMES) == ["copy", "gemm", "solve", "triad", "unknown"]


def test_the_filter_keeps_one_precisions_roof_points_and_rows(show):
    page = show()
    page.click("[value=fp32]")
    assert page.each(NAMES) == ["gemm", "triad"]
    assert [where.split(",")[0] for where in page.each(".point", "it.dataset.where")] == [
        "50.0 GFLOP/s FP32",
        "467 GFLOP/s FP32",
    ]
    assert sorted(text.split()[0] for text in page.each(".roofs text")) == ["DRAM", "FP32", "L2"]
    page.click("[value='']")
    assert (len(page.each(NAMES)), len(page.each(".point"))) == (5, 3)


def test_a_point_gives_its_details_and_leads_to_its_row(show):
    page = show()
    page.hover("[data-row=row-1] .mark")
    assert page.each("#details strong") == page.each("tr.active th") == ["triad"]
    details = dict(zip(page.each("#details dt"), page.each("#details dd"), strict=True))
    assert (details["bound"], details["of roof"], details["time"]) == ("memory", "88%", "300 ms")
    assert page.each(".twin", "getComputedStyle(it).display") == ["none", "inline", "none"]
    page.click("[data-row=row-4] .mark")
    assert page.value("document.activeElement.cells[0].textContent") == "solve"


def test_a_row_leads_to_its_point(show):
    page = show()
    page.hover("#row-1 th")
    assert page.each(".point.active", "it.dataset.row") == ["row-1"]
    page.click("#row-0 th")
    assert page.value("document.activeElement.dataset.row") == "row-0"


def test_the_keyboard_does_all_that_the_pointer_does(show):
    page = show()
    page.press(*["Tab"] * len(page.each(".findings a[href]")), "Tab", "Tab", "Enter")
    assert page.each(NAMES)[0] == "copy"
    page.press(*["Tab"] * 11, "ArrowDown", "Enter")
    assert page.each("#details strong") == ["gemm"]
    page.press("Escape")
    assert not page.each("#details")
    page.press("Enter", "Tab", "ArrowRight", "ArrowRight")
    assert page.each("#details dt")[-1] == "Paused by flopstat"


def test_the_best_interval_and_the_pauses_are_marked(workspace, show):
    series = {"bin_seconds": 1, "busy": [0, 0.05, 0.05, 0], "paused": [1, 0, 0, 0]}
    series["operations"] = {"fp32": [0, 5e10, 15e10, 0]}
    page = show(write_profile(workspace.folder / "job", [kernel("k", ffma=1e9)], series=series))
    columns = [box["x"] for box in page.boxes("#time .column")]
    assert page.each(".best text") == ["best 1.00 s: 150 GFLOP/s"]
    assert page.boxes(".best path")[0]["x"] == pytest.approx(columns[2], abs=1)
    assert page.boxes(".shade path")[0]["right"] == pytest.approx(columns[1], abs=1)


def test_one_slow_rank_stands_out_among_many(workspace, show):
    page = show(write_ranks(workspace.folder / "job", 450, slowest=301))
    assert len(page.each("#ranks .column")) == 150
    ranks = page.each("#ranks tbody th")
    assert (len(ranks), ranks[0]) == (64, "rank 301")
    assert page.each("#rank-0 td")[1:3] == ["310 ms", "300 ms"]
    page.hover("#ranks .column:nth-of-type(101)")
    assert page.each("#details dd")[0].endswith("to 300 ms (rank 301)")


def test_hostile_names_stay_text(workspace, show):
    page = show(write_hostile(workspace.folder / "job"), options=["--by", "range"])
    for row, name in enumerate(HOSTILE[:3]):
        page.hover(f"[data-row=row-{row}] .mark")
        assert page.each("#details strong") == [f"{name}: {name}"]
    assert page.value("document.querySelectorAll('script, style, img').length") == 2
    assert page.value("document.title").startswith("flopstat: '</script>")


def test_the_page_reads_without_scripts(show):
    page = show(scripts=False)
    assert (len(page.each(NAMES)), len(page.each(".point")), page.each("#filter")) == (5, 3, [])
    page.click("[data-row=row-1] .mark")
    assert page.each("tr:target th") == ["triad"]


def test_a_narrow_dark_window_needs_no_sideways_scrolling(show):
    page = show(RECORDED, width=360, scheme="dark")
    assert page.value("document.documentElement.scrollWidth") <= 360
    assert set(page.each(".labels text", "getComputedStyle(it).fill")) == set(
        page.each("h1", "getComputedStyle(it).color")
    )


@pytest.mark.parametrize("count", [1, 100, None], ids=["one", "hundred", "recorded"])
def test_the_svgs_labels_are_inside_it_and_apart(workspace, show, count):
    page = show(write_profile(workspace.folder / "job", many_kernels(count)) if count else RECORDED, "svg")
    assert len(page.each(".labels text")) >= min(count or 8, 8)
    (whole,) = page.boxes("svg")
    boxes = page.boxes("text:not([transform] > text)")
    assert all(box["left"] >= 0 and box["right"] <= whole["right"] for box in boxes)
    for one, other in combinations(boxes, 2):
        across = min(one["right"], other["right"]) - max(one["left"], other["left"])
        down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
        assert min(across, down) <= 0


def test_the_tree_zooms_by_mouse_and_keys(workspace, show):
    workspace.profile(workspace.bin / "fake_callers", 100)
    page = show(workspace.folder / "out")

    def widths():
        boxes = page.each(".box", "[it.getAttribute('aria-label'), it.querySelector('rect').getBBox().width]")
        return {name: width / boxes[0][1] for name, width in boxes}

    at_first = widths()
    assert at_first["solver::smooth"] == pytest.approx(3 * at_first["solver::restrict_to_coarse"], rel=0.01)
    page.click('.box[aria-label="solver::restrict_to_coarse"] rect')
    assert widths() == pytest.approx(
        dict.fromkeys(["By caller", "main", "solver::cycle", "solver::restrict_to_coarse", "plain"], 1),
        rel=1e-3,
    )
    assert page.each("#details strong") == ["solver::restrict_to_coarse"]
    assert "100" in page.each("#details dd")
    page.press("ArrowUp", "Enter", "ArrowDown")
    assert widths()["solver::smooth"] == pytest.approx(0.75, rel=0.01)
    assert page.each("#details strong") == ["solver::smooth"]
    page.click('.box[aria-label="By caller"] rect')
    assert widths() == pytest.approx(at_first, rel=1e-3)


def listed(page):
    return page.each("#source .counted", "[...it.cells].map(cell => cell.textContent)")


@pytest.mark.parametrize("scripts", [True, False])
def test_a_listing_has_each_lines_flops_beside_its_text(probed, show, scripts):
    probed(ONE_BLOCK, f"{THREE_LOOPS} us=50")
    page = show("out", options=["--by", "source"], scripts=scripts, width=400)
    once, thrice, double, floats = map(line_of, ["once", "thrice", MARKUP, "floats"])
    assert listed(page)[:3] == [
        ["25%", "FP32", "200", "", str(once), LINES[once - 1]],
        ["75%", "FP32", "600", "", str(thrice), LINES[thrice - 1]],
        ["100%", "FP64", "200", "", str(double), LINES[double - 1]],
    ]
    assert [">97%", "FP32", ">1.94 k", "2.00 k", str(floats), LINES[floats - 1]] in listed(page)
    assert page.each("#source .code")[:9] == LINES[once - 4 : double + 2]
    assert (page.each("#source img, #source b"), page.value("document.title") == "run") == ([], False)
    quarter, _, whole = (box["width"] for box in page.boxes("#source rect")[:3])
    assert whole == pytest.approx(4 * quarter) != 0
    assert page.value("document.documentElement.scrollWidth") <= 400


def test_a_listing_without_its_file_keeps_the_figures(workspace, probed, show):
    probed(ONE_BLOCK)
    point_at(workspace.folder / "out", HOSTILE[1])
    page = show("out", options=["--by", "source"])
    assert listed(page)[0] == ["25%", "FP32", "200", "", str(line_of("once")), ""]
    assert page.each("#source .file") == [f"{HOSTILE[1]} is missing or has changed, so its text is not shown"]
