"""The wheel's launcher: it finds pip's CUPTI, and the program cannot tell that it ran."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

LAYOUTS = ["nvidia/cuda_cupti/lib", "nvidia/cu13/lib"]


@pytest.fixture
def fakes(workspace):
    return workspace.bin.parent / "tests" / "fake"


@pytest.fixture
def plain_program(workspace, fakes):
    """Unlike fake_program it brings no CUPTI of its own, as most programs do not."""
    source = "int cuInit(unsigned);\nint main(void) { return cuInit(0); }\n"
    driver = shutil.copy(fakes / "libcuda.so.1", workspace.folder)
    link = [driver, f"-Wl,--disable-new-dtags,-rpath,{workspace.folder}"]
    assert workspace.run("cc", "-xc", "-", "-xnone", *link, "-o", "plain", stdin=source).status == 0
    return workspace.folder / "plain"


@pytest.fixture
def put_cupti(fakes):
    """Puts a fake CUPTI where one of NVIDIA's wheels would, for one test."""
    sites = set()

    def put(site, layout, source=fakes):
        (library,) = source.glob("libcupti.so.*")
        (site / layout).mkdir(parents=True)
        sites.add(site)
        return shutil.copy(library, site / layout)

    yield put
    for site in sites:
        shutil.rmtree(site / "nvidia")


def cupti_used(workspace, *command, **keywords):
    assert "Nothing was measured" not in workspace.profile(*command, **keywords).text
    (file,) = workspace.folder.glob("out/*.flopstat.jsonl")
    return json.loads(file.read_text().splitlines()[0])["cupti"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_cupti_installed_beside_it_is_used(installed_wheel, workspace, put_cupti, plain_program, layout):
    cupti = put_cupti(installed_wheel.prefix.parent, layout)
    assert cupti_used(workspace, plain_program) == cupti


def test_the_extras_bring_a_cupti_for_each_driver(install):
    (metadata,) = install("venv").prefix.parent.glob("flopstat-*.dist-info/METADATA")
    extras = re.findall(r"Requires-Dist: ([a-z0-9-]+).*extra == .(\w+)", metadata.read_text())
    assert extras == [("nvidia-cuda-cupti-cu12", "cu12"), ("nvidia-cuda-cupti", "cu13")]


def test_a_conda_environments_cupti_is_used(install, workspace, plain_program, fakes):
    cupti = Path(shutil.copy(next(fakes.glob("libcupti.so.*")), install("conda").prefix / "lib"))
    try:
        assert cupti_used(workspace, plain_program) == str(cupti)
    finally:
        cupti.unlink()


def test_the_drivers_version_is_chosen_from_anywhere_on_pythons_path(
    install, workspace, put_cupti, plain_program, fakes
):
    put_cupti(install("venv").prefix.parent, LAYOUTS[0], fakes / "old")
    put_cupti(workspace.folder / "first", LAYOUTS[0], fakes / "old")
    suited = put_cupti(workspace.folder / "second [site]", LAYOUTS[1])
    env = {"PYTHONPATH": "first:second [site]"}
    assert cupti_used(workspace, "env", "-C", "/", plain_program, env=env) == suited


def test_the_programs_own_cupti_comes_first(install, workspace, put_cupti, fakes):
    put_cupti(install("venv").prefix.parent, LAYOUTS[1])
    assert os.path.dirname(cupti_used(workspace, workspace.bin / "fake_program", "sync")) == str(fakes)


def test_the_users_choice_comes_first(install, workspace, put_cupti, plain_program):
    put_cupti(install("venv").prefix.parent, LAYOUTS[1])
    chosen = put_cupti(workspace.folder, LAYOUTS[1])
    assert cupti_used(workspace, plain_program, env={"FLOPSTAT_CUPTI": chosen}) == chosen
    folders = f"/nowhere:{os.path.dirname(chosen)}"
    assert cupti_used(workspace, plain_program, env={"FLOPSTAT_CUPTI_PATH": folders}) == chosen


@pytest.fixture
def launcher(install):
    """Not the venv's: with a space in Python's path, pip goes through sh, which sets variables."""
    return install("target").commands / "flopstat"


def test_the_program_gets_the_callers_environment_and_arguments(launcher, workspace):
    env = {b"PYTHONPATH": bytes(launcher.parents[1]), b"odd.name": b"a=\xff\n", b"EMPTY": b""}

    def seen(file, *words):
        command = [launcher, "--force", "-o", "out", "--", "/bin/cat", file, *words]
        run = subprocess.run(command, env=env, cwd=workspace.folder, capture_output=True)
        return run.stdout.split(b"\0")[:-1]

    variables = [entry for entry in seen("/proc/self/environ") if not entry.startswith(b"FLOPSTAT_")]
    variables = dict(entry.split(b"=", 1) for entry in variables if b"_INJECTION64_PATH=" not in entry)
    assert variables == env
    assert seen("/proc/self/cmdline", b"", b"\xff \xc3\xa9")[2:] == [b"", b"\xff \xc3\xa9"]


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--ignore-signal=INT,HUP", "--block-signal=USR1"],
        ["--ignore-signal=PIPE"],
        ["--ignore-signal=XFSZ"],
    ],
)
def test_the_program_gets_the_callers_signals(launcher, workspace, options):
    show = ["grep", "-E", "Sig(Ign|Blk)", "/proc/self/status"]
    alone = workspace.run("env", *options, *show).stdout
    assert "SigIgn" in alone
    assert workspace.run("env", *options, launcher, *show).stdout == alone


def test_a_link_to_the_command_works(launcher, workspace):
    (workspace.folder / "link").symlink_to(launcher)
    assert workspace.run("./link", "--version").stdout.startswith("flopstat ")


def test_input_and_endings_pass_through(installed_wheel, workspace):
    run = workspace.run("flopstat", "sh", "-c", "cat; exit 7", stdin="text")
    assert (run.status, run.stdout) == (7, "text")
    assert workspace.run("flopstat", "sh", "-c", "kill -TERM $$").status == -signal.SIGTERM


def test_python_can_run_it_as_a_module(launcher, workspace):
    run = workspace.run(sys.executable, "-m", "flopstat", workspace.bin / "fake_program", "launch ffma=1")
    assert "Counted 100%" in run.stderr


def test_a_missing_command_is_named(launcher, workspace):
    python_files = shutil.ignore_patterns("bin", "lib")
    shutil.copytree(launcher.parents[1] / "flopstat", workspace.folder / "flopstat", ignore=python_files)
    run = workspace.run(sys.executable, "-m", "flopstat", "true")
    assert run.status == 1
    assert "flopstat/bin/flopstat: No such file or directory; install flopstat again" in run.stderr


def test_the_python_api_is_installed_with_its_annotations(launcher, workspace, fakes):
    program = f"""
import ctypes, flopstat
kernels = ctypes.CDLL("{fakes}/libtorch_kernels.so")
with flopstat.profile() as p:
    kernels.launch_product(8, 8, 8)
print("flop", p.flop["fp32"])
"""
    assert workspace.run(sys.executable, "-c", program).said == {"flop": 2 * 8**3}
    assert (launcher.parents[1] / "flopstat" / "py.typed").exists()
