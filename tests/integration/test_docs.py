"""The manual is short, its examples run, its options exist, and its links lead somewhere."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from made_up import RECORDED

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
MANUAL = [page for page in sorted(DOCS.rglob("*.md")) if DOCS / "internals" not in page.parents]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
SOURCE_FOLDERS = ["bench", "cmake", "common", "conda", "include", "injection", "kernels", "profiler"]
SOURCE_FOLDERS += ["python", "sass", "scripts", "share", "tests"]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*(?![\w-])")
# What the manual shows of other programs: pip, torchrun, Docker, dcgmi, scripts/, bench/, and masking.
OTHERS_OPTIONS = {"--user", "--target", "--build", "--install", "--prefix", "--nproc-per-node", "--cap-add"}
OTHERS_OPTIONS |= {"--pause", "--cuda", "--test", "--ways", "--api-key", "--token", "--max-tokens"}
OTHERS_OPTIONS |= {"--tokenizer", "--eos-token", "--label-key", "--password-file"}
# flopstat sets these for its own processes.
PRIVATE_VARIABLES = {"HOST", "IGNORED_SIGNALS", "JOB", "PLAN", "PROBE_CHECK", "RUNS"}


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


def test_the_manual_is_short():
    assert len(MANUAL) > 10
    assert sum(len(page.read_text().split()) for page in MANUAL) <= 13_000


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the repository, as a file and a heading."""
    for link in re.findall(r"\]\(([^)]*)\)", FENCED.sub("", page.read_text())):
        if "://" not in link:
            path, _, heading = link.partition("#")
            yield (page.parent / path).resolve() if path else page, heading


def test_every_link_has_its_page_and_heading():
    found = [(page, *link) for page in PAGES for link in links(page)]
    assert len(found) > 50
    broken = [
        f"{page.relative_to(ROOT)}: {target.name}#{heading}"
        for page, target, heading in found
        if not target.exists() or (heading and heading not in anchors(target))
    ]
    assert broken == []


def test_every_page_is_in_a_table_of_pages():
    for index, pages in [
        (ROOT / "README.md", MANUAL),
        (DOCS / "internals" / "README.md", DOCS.glob("internals/*.md")),
    ]:
        assert set(pages) - {target for target, _ in links(index)} - {index} == set()


def sources(*folders):
    for folder in folders:
        for file in (ROOT / folder).rglob("*"):
            if file.is_file() and file.suffix != ".pyc":
                yield file, file.read_text(errors="replace")


def test_every_page_that_a_source_names_exists():
    named = [
        (str(file.relative_to(ROOT)), path)
        for file, text in sources(*SOURCE_FOLDERS)
        for path in re.findall(r"\bdocs/[\w/-]+\.(?:md|svg)", text)
    ]
    assert len(named) > 10
    assert [(file, path) for file, path in named if not (ROOT / path).exists()] == []


@pytest.fixture
def options(workspace):
    """Each command's options, as completion knows them, with any choices of value."""

    def complete(*words):
        return workspace.run(workspace.flopstat, "--complete", *words).stdout.split()

    return {
        command: {option: complete(command, option, "") for option in complete(command, "--")}
        for command in complete("")
    }


def shown_commands(page):
    """The words after `flopstat` in each line of shell, and each span of code, that runs it."""
    text = page.read_text()
    lines = [line for kind, code in FENCED.findall(text) if kind == "sh" for line in code.splitlines()]
    for line in lines + re.findall(r"`([^`\n]+)`", FENCED.sub("", text)):
        for rest in re.findall(r"(?:^|[ (])flopstat ([^|>&)#]*)", line):
            yield shlex.split(rest)


def faults_in(words, options):
    command, words = (words[0], words[1:]) if words and words[0] in options else ("run", words)
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word.startswith("--") and word not in options[command]:
            yield f"{command} has no {word}"
        elif (choices := options[command].get(word)) and after and after not in choices:
            yield f"{command} has no {word} {after}"
        elif command == "run" and not word.startswith("-") and not before.startswith("-"):
            if re.fullmatch("[a-z]+", word) and word not in ("python", "mpirun", "torchrun"):
                yield f"no command {word}"
            return  # the rest is the program's


@pytest.mark.parametrize(
    "line", ["reprot job", "report job --live", "--by colour ./app", "-o job --forse ./app"]
)
def test_a_wrong_command_would_be_noticed(options, line):
    assert list(faults_in(line.split(), options))


def test_every_command_shown_has_its_options_and_values(options):
    shown = [(page.name, words) for page in PAGES for words in shown_commands(page)]
    assert len(shown) > 50
    assert [(name, fault) for name, words in shown for fault in faults_in(words, options)] == []


def test_every_option_that_the_manual_names_exists(options):
    known = OTHERS_OPTIONS.union(*options.values())
    pages = [ROOT / "README.md", *MANUAL]
    named = {(page.name, option) for page in pages for option in OPTION.findall(page.read_text())}
    assert {(name, option) for name, option in named if option not in known} == set()


def test_the_reference_has_every_command_option_and_variable(options):
    reference = (DOCS / "reference.md").read_text()
    assert [command for command in options if not re.search(rf"(`|## ){command}\b", reference)] == []
    assert set().union(*options.values()) - set(OPTION.findall(reference)) == set()
    code = "".join(text for _, text in sources("common", "injection", "profiler"))
    variables = set(re.findall(r'"FLOPSTAT_([A-Z_]+)"', code)) - PRIVATE_VARIABLES
    assert variables == set(re.findall(r"FLOPSTAT_([A-Z_]+)", reference))


def keys_in(value):
    if isinstance(value, dict):
        yield from value
        value = [each for key, each in value.items() if key != "sizes"]  # each routine names its own
    if isinstance(value, list):
        for each in value:
            yield from keys_in(each)


@pytest.mark.parametrize(
    "line",
    [
        "report probes-h100 --by size --model-flops 1e15",
        "report ranges-h100 --by range",
        "report estimate-h100",
        "diff training-h100 probes-h100 --fail-above 5",
        "top demo-h100 --once",
        "inspect awkward.ptx",
    ],
)
def test_the_manual_has_every_json_key(workspace, line):
    words = [workspace.data / word if (workspace.data / word).exists() else word for word in line.split()]
    data = json.loads(workspace.run(workspace.flopstat, *words, "--format", "json").stdout)
    pages = "".join((DOCS / name).read_text() for name in ["json.md", "report.md", "troubleshooting.md"])
    assert set(keys_in(data)) - set(re.findall(r"`(\w+)`", pages)) == set()
