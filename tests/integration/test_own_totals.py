import math
import subprocess

import pytest

OK, ABSENT, UNAVAILABLE, INVALID = range(4)
PLAIN = "launch kernel=plain ffma=100 times=30"


@pytest.mark.parametrize("setup", [[], ["stream"]], ids=["replayed", "in_epochs"])
def test_a_program_reads_the_totals_of_its_report(fake, setup):
    run = fake(*setup, PLAIN, "totals", "launch kernel=tensor bf16=4096 times=30", "sync", "totals")
    assert run.stdout.count(f"status {OK}\n") == 2
    assert "launches 30\n" in run.stdout
    assert (run.said["fp32"], run.said["tensor_bf16"]) == (6000, 30 * 4096)
    for key in ["launches", "gpu_seconds", "counted_fraction", "dram_bytes"]:
        assert run.said[key] == pytest.approx(run.totals[key])


def test_unknown_is_not_zero(fake):
    said = fake(PLAIN, "totals", options=["--count", "off"]).said
    assert (said["launches"], said["counted_fraction"]) == (30, 0)
    assert math.isnan(said["fp32"])
    assert math.isnan(said["dram_bytes"])


def test_without_flopstat_nothing_is_written(workspace):
    said = workspace.run(workspace.bin / "fake_program", PLAIN, "totals").said
    assert (said["status"], said["fp32"]) == (ABSENT, -1)


@pytest.mark.parametrize(
    ("steps", "env", "status"),
    [
        (["push name=a", "totals", PLAIN], {}, ABSENT),
        ([PLAIN, "totals"], {"FAKE_TRAP": "second_subscriber"}, UNAVAILABLE),
        ([PLAIN, "finalize", "totals"], {}, UNAVAILABLE),
        ([PLAIN, "totals size=0"], {}, INVALID),
    ],
)
def test_the_status_says_why_there_are_no_totals(fake, steps, env, status):
    said = fake(*steps, env=env).said
    assert (said["status"], said["fp32"]) == (status, -1)


def test_an_older_or_newer_struct_gets_the_fields_that_both_know(fake):
    older = fake(PLAIN, "totals size=16").said
    assert (older["status"], older["size"], older["launches"], older["fp32"]) == (OK, 16, 30, -1)
    assert fake(PLAIN, "totals size=4096").said["size"] == 112


def test_the_header_is_c99_and_needs_no_library(workspace):
    source = """#include <flopstat/flopstat.h>
        int main(void) {
          flopstat_totals totals = FLOPSTAT_TOTALS_INIT;
          return flopstat_read_totals(&totals);
        }"""
    include = workspace.data.parent.parent / "include"
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    program = workspace.folder / "program"
    subprocess.run(
        ["cc", *strict, "-I", include, "-xc", "-", "-o", program], input=source, text=True, check=True
    )
    assert workspace.run(program).status == ABSENT
