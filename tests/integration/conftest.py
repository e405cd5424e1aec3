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
