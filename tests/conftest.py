"""Runs the built flopstat as a user would. FLOPSTAT_BUILD names the build folder; the default is build/."""

import contextlib
import json
import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("FLOPSTAT_BUILD", ROOT / "build")).resolve()
CALLERS_OWN = ("FLOPSTAT_", "SLURM_", "OMPI_", "PMI", "RANK", "WORLD_SIZE")


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    report: dict | None = None

    @property
    def said(self):
        """The "name value" lines that a test program printed."""
        return {name: float(value) for name, value in map(str.split, self.stdout.splitlines())}

    @property
    def text(self):
        """What came on stderr, with wrapped lines joined."""
        return " ".join(self.stderr.split())

    @property
    def totals(self):
        return self.report["totals"]

    def kernel(self, name):
        (found,) = (kernel for kernel in self.report["kernels"] if name in kernel["name"])
        return found

    def reasons(self, name):
        return [entry["reason"] for entry in self.kernel(name)["uncounted"]]


class Workspace:
    """A fresh working directory, with none of the caller's flopstat settings or place in a job."""

    bin = BUILD / "bin"
    flopstat = BUILD / "bin" / "flopstat"
    library = BUILD / "lib" / "libflopstat_inject.so"
    data = ROOT / "tests" / "data"

    def __init__(self, folder, cache):
        self.folder = folder
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(CALLERS_OWN)}
        self.env["XDG_CACHE_HOME"] = str(cache)

    def start(self, *command, env=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.PIPE} | options
        variables = self.env | {name: str(value) for name, value in (env or {}).items()}
        return subprocess.Popen(list(map(str, command)), cwd=self.folder, env=variables, text=True, **options)

    def run(self, *command, env=None, stdin="", timeout=60):
        with self.start(*command, env=env) as process:
            try:
                stdout, stderr = process.communicate(stdin, timeout)
            finally:
                process.kill()
        print(stdout, stderr, sep="")  # shown if the test fails
        return Run(process.returncode, stdout, stderr)

    def report(self, folder, *options):
        result = subprocess.run(
            [self.flopstat, "report", folder, "--format", "json", *options],
            cwd=self.folder,
            capture_output=True,
            check=True,
        )
        return json.loads(result.stdout)

    def profile(self, *command, options=(), status=0, **keywords):
        run = self.run(self.flopstat, "run", "-o", "out", "--force", *options, "--", *command, **keywords)
        assert run.status == status
        run.report = self.report("out")
        return run


@pytest.fixture
def workspace(tmp_path, tmp_path_factory):
    return Workspace(tmp_path, tmp_path_factory.getbasetemp() / "cache")


@pytest.fixture
def background(workspace):
    """Starts a command, which is killed with all its processes when the test ends."""
    started = []

    def start(*command, **options):
        started.append(workspace.start(*command, start_new_session=True, **options))
        return started[-1]

    yield start
    for process in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        with process:
            pass


@pytest.fixture
def unprivileged():
    """What to put before a command, so that it lacks root's powers."""
    return ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []


@pytest.fixture
def python_package(workspace):
    """Puts the package in the working directory, laid out as the wheel is."""
    package = workspace.folder / "flopstat"
    package.mkdir()
    for entry in [*(ROOT / "python" / "flopstat").glob("*.py"), workspace.bin, workspace.library.parent]:
        (package / entry.name).symlink_to(entry)
