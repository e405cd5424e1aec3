"""The whole GPU's FLOP/s from its pipes' activity, where there are no counters."""

import json

import pytest
from running import steady

# Operations a second when a pipe of the fake GPU is always active.
CYCLES = 132 * 1.98e9


@pytest.mark.parametrize(("trap", "options"), [("denied", []), ("mps", []), ("", ["--count", "estimate"])])
def test_without_counters_the_estimate_stands_apart_from_the_counts(fake, trap, options):
    run = fake(steady(1), env={"FAKE_NVML": "on", "FAKE_TRAP": trap}, options=options)
    assert run.totals["flop"]["fp32"] is None
    assert run.kernel("plain")["percent_of_peak"] is None
    estimate = run.totals["estimate"]
    idle = {"fp64": 0, "fp16": 0, "tensor_int": 0}
    assert estimate["active_fraction"] == pytest.approx(
        idle | {"fp32": 0.1, "tensor": 0.4, "tensor_fp64": 0.1}
    )
    rates = {"fp32": 0.1 * 256 * CYCLES, "tensor": 0.4 * 4096 * CYCLES, "tensor_fp64": 0.1 * 256 * CYCLES}
    assert estimate["per_second"] == pytest.approx(idle | rates)
    assert "Estimated from pipe activity, for the whole GPU" in run.text
    assert "~428 TFLOP/s tensor, if 16-bit; ~6.69 TFLOP/s FP32, if all FMA" in run.text


@pytest.mark.parametrize(
    ("nvml", "trap", "options"),
    [
        ("on", "", []),
        ("on", "", ["--count", "off"]),
        ("on", "busy", []),
        ("no_gpm", "denied", []),
        ("bad_gpm", "denied", []),
    ],
)
def test_there_is_none_beside_counters_or_where_the_pipes_cannot_be_read(fake, nvml, trap, options):
    run = fake(steady(0.7), env={"FAKE_NVML": nvml, "FAKE_TRAP": trap}, options=options)
    assert run.totals["estimate"] is None
    assert "Estimated" not in run.text


def test_it_follows_the_clock_and_ranks_on_one_gpu_do_not_multiply_it(workspace):
    script = '"$0" "$1" & "$0" "$1"; wait'
    env = {"FAKE_NVML": "power", "FAKE_TRAP": "denied"}
    run = workspace.profile("sh", "-c", script, workspace.bin / "fake_program", steady(1), env=env)
    assert run.totals["estimate"]["per_second"]["tensor"] == pytest.approx(0.4 * 4096 * 132 * 1.5e9)


def test_the_live_views_mark_it(workspace, job):
    running = job(steady(60), env={"FAKE_NVML": "on", "FAKE_TRAP": "denied"}, options=["--live"])
    assert any("estimated ~428 TFLOP/s tensor, if 16-bit" in line for line in running.stderr)
    text = workspace.run(workspace.flopstat, "top", "out", "--once").stdout
    assert "Estimated from pipe activity, for the whole GPU:\n  ~428 TFLOP/s tensor, if 16-bit" in text
    rates = json.loads(workspace.run(workspace.flopstat, "top", "out", "--once", "--format=json").stdout)[
        "rates"
    ]
    assert rates["flop_per_second"]["fp32"] is None
    assert rates["estimate"]["per_second"]["tensor"] == pytest.approx(0.4 * 4096 * CYCLES)
