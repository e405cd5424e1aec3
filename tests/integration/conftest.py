import pytest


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
