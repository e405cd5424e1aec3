"""Verdicts, ranges, energy and estimates, on profiles that were recorded on an H100."""

import json

import pytest


def test_kernels_with_a_known_limit_get_that_verdict(workspace):
    rows = workspace.report(workspace.data / "bounds-h100")["kernels"]
    kernels = {row["name"].removeprefix("workloads::"): row for row in rows}
    assert {name: row["bound"] for name, row in kernels.items()} == {
        "stream_triad": "memory",
        "reread": "memory",
        "add_only": "compute",
        "one_block": "parallelism",
        "stray_double": "parallelism",
        "pointer_chase": "latency",
    }
    assert (kernels["stream_triad"]["roof"], kernels["reread"]["roof"]) == ("dram", "l2")
    assert kernels["stream_triad"]["percent_of_roof"] > 85
    assert kernels["add_only"]["percent_of_roof"] > 95
    assert kernels["add_only"]["percent_of_peak"] == pytest.approx(50, abs=2)


def test_one_template_in_two_ranges_gives_two_rows(workspace):
    rows = workspace.report(workspace.data / "ranges-h100", "--by", "range")["kernels"]
    size = 50 * 2**20
    assert {row["range"]: row["flop"]["fp32"] for row in rows} == {"2N": 2 * size, "20N": 20 * size}


def test_a_training_runs_energy_and_clock_are_those_of_an_h100(workspace):
    totals = workspace.report(workspace.data / "training-h100")["totals"]
    assert 300 < totals["joules"] / (totals["run_seconds"] + totals["counting_seconds"]) < 700
    assert totals["clock"]["max_hz"] == 1.98e9
    assert totals["flop_per_joule"]["tensor_bf16"] == pytest.approx(
        200 * 1.3544e13 / totals["joules"], rel=1e-3
    )


def test_one_program_recorded_by_two_builds_passes_the_gate(workspace):
    profiles = [workspace.data / "gpt2-h100", workspace.data / "training-h100"]
    run = workspace.run(workspace.flopstat, "diff", *profiles, "--fail-above", "5")
    assert run.status == 0
    assert "FLOPs 2.71 P: unchanged" in run.stdout


def test_the_estimate_of_80_steps_is_near_the_count_of_200(workspace):
    counted = workspace.report(workspace.data / "training-h100")["totals"]
    estimate = workspace.report(workspace.data / "estimate-h100")["totals"]["estimate"]
    (file,) = (workspace.data / "estimate-h100").glob("*.jsonl")
    scale = json.loads(file.read_text().splitlines()[1])["vitals"]["activity"]["seconds"] * 200 / 80
    assert 1 < scale * estimate["per_second"]["tensor"] / counted["flop"]["tensor_bf16"] < 1.1
    assert 1 < scale * estimate["per_second"]["fp32"] / counted["flop"]["fp32"] < 2
    assert scale * estimate["dram_bytes_per_second"] == pytest.approx(counted["dram_bytes"], rel=0.01)


def test_probes_count_what_the_counters_do(workspace):
    by_counters = workspace.report(workspace.data / "training-h100")["totals"]
    report = workspace.report(workspace.data / "probes-h100")
    assert report["totals"]["counted_fraction"] == 1
    assert "probes" in {row["source"] for row in report["kernels"]}
    for precision in ("fp32", "tensor_bf16"):
        assert report["totals"]["flop"][precision] == pytest.approx(by_counters["flop"][precision], rel=0.005)


def test_a_profile_of_format_2_keeps_its_modules(workspace):
    rows = workspace.report(workspace.data / "modules-simulated", "--by", "module")["kernels"]
    useful = {row["name"]: row["useful_flop"]["fp32"] for row in rows}
    assert (useful["lm_head"], useful["layers.*.up"]) == (3 * 2 * 16 * 32 * 128, 9 * 2 * 16 * 32 * 64)
