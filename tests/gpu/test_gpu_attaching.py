"""What the user is told when the library starts badly, or not at all."""

import pytest


def test_a_program_that_stops_before_it_uses_cuda(workspace):
    run = workspace.run(workspace.flopstat, workspace.bin / "gpu_workloads", "no_such_scenario", 1)
    assert (run.status, "did not start CUDA" in run.text) == (1, True)


def test_a_program_that_uses_cuda_without_the_library(workspace):
    program = ["env", "-u", "CUDA_INJECTION64_PATH", workspace.bin / "gpu_workloads", "steady", 1]
    run = workspace.run(workspace.flopstat, *program)
    assert (run.status, run.said["result"]) == (0, 100)
    assert "the library was not loaded: 'gpu_workloads' used CUDA" in run.text


@pytest.mark.parametrize(
    ("env", "message", "is_counted"),
    [
        ({"FLOPSTAT_BUDGET": "lots"}, "FLOPSTAT_BUDGET: expected", True),
        ({"FLOPSTAT_KERNEL": "("}, "not a regular expression", True),
        ({"FLOPSTAT_OUTPUT": "/proc/none"}, "cannot create", False),
        ({"FLOPSTAT_CUPTI": "/nowhere"}, "cannot load FLOPSTAT_CUPTI=/nowhere", False),
    ],
)
def test_a_bad_variable_is_named_and_the_program_runs(workspace, env, message, is_counted):
    injected = {"CUDA_INJECTION64_PATH": workspace.library}
    run = workspace.run(workspace.bin / "gpu_workloads", "in_place", 10, env=injected | env)
    assert (run.status, run.said["result"], run.text.count(message)) == (0, 10, 1)
    assert ("Counted 100%" in run.text) == is_counted


def test_doctor_finds_nothing_to_fix(workspace):
    run = workspace.run(workspace.flopstat, "doctor")
    assert (run.status, "counted exactly" in run.stdout) == (0, True)


def test_doctor_names_a_missing_cupti(workspace):
    run = workspace.run(workspace.flopstat, "doctor", env={"FLOPSTAT_CUPTI": "/nowhere"})
    assert (run.status, "FIX  CUPTI" in run.stdout) == (1, True)
