import json
import time

import pytest

PLAIN = "launch kernel=plain ffma=100"


@pytest.fixture
def stored(workspace):
    def records(wanted):
        (file,) = workspace.folder.glob("out/process-*")
        return [
            record for record in map(json.loads, file.read_text().splitlines()) if record["type"] == wanted
        ]

    return records


def test_each_gpus_energy_is_read_round_its_work(fake, stored):
    before = time.time()
    fake("sleep ms=300", PLAIN, "context device=1", PLAIN, "sleep ms=300", env={"FAKE_NVML": "on"})
    after = time.time()
    devices = stored("device")
    assert len(devices) == 2
    for device, watts in zip(devices, [100, 300], strict=True):
        # The fake's counter tells when it was read.
        first, last = (joules / watts for joules in device["vitals"]["energy"].values())
        assert before < first < last < after
        assert last > stored("process")[0]["started"] + 0.6
        assert device["vitals"]["link_ceiling"] == pytest.approx(63e9, rel=0.01)


@pytest.mark.parametrize(("mode", "hertz", "capped"), [("on", 1.98e9, 0), ("power", 1.5e9, 1)])
def test_clocks_are_read_only_after_kernels_ran(fake, stored, mode, hertz, capped):
    fake("sleep ms=450", PLAIN, "sleep ms=650", env={"FAKE_NVML": mode}, options=["--count", "off"])
    vitals = stored("device")[0]["vitals"]
    assert (vitals["clock_hz"]["count"], vitals["clock_hz"]["sum"]) == (1, hertz)
    assert vitals["throttled"] == {"power": capped, "thermal": 0, "hardware": 0, "settings": 0}


def test_a_killed_process_leaves_its_energy_so_far(fake, stored):
    fake(PLAIN, "sleep ms=2800", "raise", env={"FAKE_NVML": "on"}, status=-9)
    energy = stored("device")[0]["vitals"]["energy"]
    assert energy["last_joules"] > energy["first_joules"]


@pytest.mark.parametrize("mode", ["", "mig", "no_energy", "slow", "hangs"])
def test_energy_that_nvml_does_not_give_in_time_is_unknown(fake, stored, mode):
    run = fake(PLAIN, "fork", env={"FAKE_NVML": mode})
    assert (run.report["complete"], run.totals["flop"]["fp32"], run.said["child"]) == (True, 200, 7)
    assert "energy" not in stored("device")[0].get("vitals", {})


def test_nvmls_threads_are_not_taken_for_the_programs(fake):
    run = fake("pin", "sleep ms=100", PLAIN, env={"FAKE_NVML": "on"})
    assert run.totals["basis"] == "exact"


def test_exact_counts_keep_the_timing_runs_vitals(exact, stored):
    exact("sleep ms=100", PLAIN, env={"FAKE_NVML": "on"})
    assert "energy" in stored("device")[0]["vitals"]
