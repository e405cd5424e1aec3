"""The commands of docs/getting-started.md, as written, on the fake GPU."""

import re
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TUTORIAL = (ROOT / "docs" / "getting-started.md").read_text()
# The CUDA runtime does not start on the fake driver, so this stands in for kernels/demo.cu.
EXAMPLE = """#!/bin/sh
exec fake_program "launch kernel=matmul_naive ffma=8589934592 us=2900 times=20" \\
  "launch kernel=matmul_tiled ffma=8589934592 us=1800 times=20" "sleep ms=1500"
"""


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL)


# tests/packages covers installing.
INSTALL, COMPILE, *COMMANDS = "".join(blocks("sh")).splitlines()


def shell(workspace, line, **keywords):
    path = f"{workspace.bin}:{workspace.env['PATH']}"
    run = workspace.run("sh", "-c", line, env={"PATH": path}, **keywords)
    assert run.status == 0, line
    return run


def test_the_example_compiles(workspace):
    if shutil.which("nvcc") is None:
        pytest.skip("needs nvcc on the PATH")
    assert INSTALL == "pip install ."
    (workspace.folder / "kernels").symlink_to(ROOT / "kernels")
    shell(workspace, COMPILE, timeout=300)
    assert (workspace.folder / "app").exists()


def test_the_commands_do_what_the_tutorial_says(workspace):
    app = workspace.folder / "app"
    app.write_text(EXAMPLE)
    app.chmod(0o755)
    runs = {line: shell(workspace, line) for line in COMMANDS}

    def run_with(words):
        (found,) = (run for line, run in runs.items() if words in line)
        return found

    assert "FLOP/s FP32 while busy" in run_with("-o before").stderr
    assert re.search(r"matmul_naive\n.*matmul_tiled\n", run_with("--sort win").stdout)
    assert run_with("--details").stdout.count("343,597,383,680 FLOPs") == 2
    assert "<svg" in (workspace.folder / "report.html").read_text()
    assert "noise" in run_with("diff").stdout
    assert re.search(r"^flopstat \d+ s: ", run_with("--live").stderr, re.MULTILINE)


def test_the_report_shown_is_the_recorded_one(workspace):
    (shown,) = blocks("text")
    assert shown.count("\n") > 10
    assert shown in workspace.run(workspace.flopstat, "report", workspace.data / "demo-h100").stdout
