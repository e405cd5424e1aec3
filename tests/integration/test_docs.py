"""The manual's examples run, and its links lead somewhere."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from made_up import RECORDED

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("library", ["pandas", "duckdb"])
def test_the_examples_on_a_profile_give_the_reports_figures(workspace, library):
    pytest.importorskip(library)
    page = (ROOT / "docs" / "internals" / "profile-format.md").read_text()
    (code,) = (
        block for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if f"import {library}" in block
    )
    shutil.copytree(RECORDED, workspace.folder / "job")
    run = workspace.run(sys.executable, "-c", code, env={"PATH": f"{workspace.bin}:{workspace.env['PATH']}"})
    assert run.status == 0
    longest = workspace.report("job")["kernels"][0]
    (line,) = (
        line
        for line in run.stdout.splitlines()
        if longest["name" if library == "pandas" else "symbol"] in line
    )
    assert str(longest["launches"]) in line.split()
    assert pytest.approx(longest["seconds"], abs=1e-5) in map(float, re.findall(r" (\d+\.\d+)", line))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_has_its_page_and_heading():
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")]
    links = [
        (page, *link)
        for page in pages
        for link in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text())
    ]
    assert len(links) > 50
    for page, path, heading in links:
        target = page.parent / path if path else page
        assert target.exists(), (page, path)
        assert not heading or heading in anchors(target), (page, path, heading)
