"""Python programs on the fake GPU. .ci/run fetches more interpreters, and PyTorch, into .tools/pythons."""

import os
import re
import sys
import textwrap
from pathlib import Path

HERE = Path(__file__).resolve().parent
FETCHED = sorted(HERE.parents[1].glob(".tools/pythons/*/bin/python"))
PYTHONS = {python.parents[1].name: python for python in FETCHED} | {"own": Path(sys.executable)}
WITH_LINES = {name: python for name, python in PYTHONS.items() if name != "3.8"}
WITH_TORCH = {
    name: python
    for name, python in PYTHONS.items()
    if any(python.parents[1].glob("lib/*/site-packages/torch"))
}


class Script:
    """A line that ends in "# NAME" is known as script[NAME]."""

    def __init__(self, workspace, text, name="train.py"):
        self.workspace = workspace
        self.file = workspace.folder / name
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text(textwrap.dedent(text))

    def __getitem__(self, mark):
        lines = self.file.read_text().splitlines()
        (number,) = (index + 1 for index, line in enumerate(lines) if re.search(f"# {mark}$", line))
        return f"{self.file.name}:{number}"

    def command(self, python=sys.executable):
        fakes = self.workspace.bin.parent / "tests" / "fake"
        variables = [f"FAKES={fakes}", f"PYTHONPATH={HERE}", "OMP_NUM_THREADS=1", "PYTHONDONTWRITEBYTECODE=1"]
        # Python cannot load a sanitizer late, so scripts/sanitize names it.
        preloads = os.environ.get("SANITIZER_RUNTIME", "").split()
        if "import torch" in self.file.read_text():
            preloads.append(f"{fakes}/libtorch_kernels.so")
        if preloads:
            variables.append(f"LD_PRELOAD={' '.join(preloads)}")
        return ["env", *variables, python, self.file]

    def profile(self, python=sys.executable, options=("--counters", "off"), **keywords):
        return self.workspace.profile(*self.command(python), options=options, **keywords)


def rows_by(workspace, grouping, *options):
    return {row["name"]: row for row in workspace.report("out", "--by", grouping, *options)["kernels"]}


def launches_by(workspace, grouping, *options):
    return {name: row["launches"] for name, row in rows_by(workspace, grouping, *options).items()}
