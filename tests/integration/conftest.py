import json
import re
import shutil
from collections import Counter

import pytest
from running import Tmux


@pytest.fixture
def fake(workspace):
    """Profiles the steps of tests/fake_cuda/program.cpp with the shipped library."""

    def profile(*steps, **keywords):
        return workspace.profile(workspace.bin / "fake_program", *steps, **keywords)

    return profile


@pytest.fixture
def queued(fake):
    """Profiles steps whose times are the GPU's alone, since its clock is far ahead of the host's."""

    def profile(*steps, counters="off"):
        ahead = ["stream", "sleep ms=20", "idle us=60000000"]
        return fake(*ahead, *steps, options=["--counters", counters, "--replay", "never"])

    return profile


@pytest.fixture
def exact(fake):
    def profile(*steps, options=(), **keywords):
        return fake(*steps, options=["--count", "exact", *options], **keywords)

    return profile


@pytest.fixture
def self_check(workspace):
    """The file with the result of the probes' self-check, in a cache of this test's own. It has passed."""
    version = workspace.run(workspace.flopstat, "--version").stdout.split()[1]
    driver = workspace.bin.parent / "tests" / "fake" / "libcuda.so.1"
    cache = workspace.folder / "cache"
    workspace.env["XDG_CACHE_HOME"] = str(cache)
    result = cache / "flopstat" / f"probes-{version}-sm_90-{driver.name}-{driver.stat().st_size}"
    result.parent.mkdir(parents=True)
    result.write_text("passed\n")
    return result


@pytest.fixture
def probed(workspace, fake, self_check):
    """Profiles with probes, and with the counters off unless `counters` says otherwise.

    Launches are of `steady` in tests/data/probed.cu by default. `ran` counts the GPU's runs of each kernel,
    and `probed` those that were of its copy.
    """

    def profile(*steps, options=(), counters="off", env=None, **keywords):
        log = workspace.folder / "ran"
        log.write_text("")
        steps = [re.sub(r"^(launch|sgemm|constant)\b", r"\1 module=probed kernel=steady", s) for s in steps]
        variables = {"FAKE_LOG": log} | (env or {})
        run = fake(*steps, options=["--counters", counters, *options], env=variables, **keywords)
        names = log.read_text().split()
        suffix = "_flopstat_probed"
        run.ran = Counter(name.removesuffix(suffix) for name in names)
        run.probed = Counter(name.removesuffix(suffix) for name in names if name.endswith(suffix))
        return run

    return profile


@pytest.fixture
def formatted(workspace):
    """A stored profile's report in some format."""

    def report(folder, name, *options):
        run = workspace.run(workspace.flopstat, "report", folder, "--format", name, *options)
        assert run.status == 0
        return run.stdout

    return report


@pytest.fixture
def record(workspace):
    def profile(folder, *steps, options=(), env=None):
        program = workspace.bin / "fake_program"
        workspace.run(workspace.flopstat, "-o", folder, *options, "--", program, *steps, env=env)

    return profile


@pytest.fixture
def diff(workspace):
    """Compares the folders "old" and "new" in both formats. `stdout` is the text, on one line."""

    def compare(*options, gate=("--fail-above", "5")):
        command = [workspace.flopstat, "diff", "old", "new", *gate, *options]
        text, data = workspace.run(*command), workspace.run(*command, "--format", "json")
        assert text.status == data.status
        assert max(map(len, text.stdout.splitlines())) <= 80
        text.report, text.stdout = json.loads(data.stdout), " ".join(text.stdout.split())
        return text

    return compare


@pytest.fixture
def job(workspace, background):
    """Starts the fake program under flopstat, with the profile in out/."""

    def start(*steps, options=(), **keywords):
        return background(
            workspace.flopstat, "-o", "out", *options, workspace.bin / "fake_program", *steps, **keywords
        )

    return start


@pytest.fixture
def tmux(workspace):
    if shutil.which("tmux") is None:
        pytest.skip("needs tmux")
    window = Tmux(workspace)
    yield window
    print(window.last)
    window("kill-server")
