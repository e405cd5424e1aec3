import shutil

import pytest
from running import Tmux


@pytest.fixture
def fake(workspace):
    """Profiles the steps of tests/fake_cuda/program.cpp with the shipped library."""

    def profile(*steps, **keywords):
        return workspace.profile(workspace.bin / "fake_program", *steps, **keywords)

    return profile


@pytest.fixture
def exact(fake):
    def profile(*steps, options=(), **keywords):
        return fake(*steps, options=["--count", "exact", *options], **keywords)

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
