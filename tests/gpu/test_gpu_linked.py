"""Programs that are compiled with -rdc=true."""

import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
pytestmark = pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs nvcc")


def build(workspace, *sources):
    options = ["-rdc=true", "-arch=native", "-lineinfo", "-o", "program"]
    assert workspace.run("nvcc", *options, *(HERE / source for source in sources)).status == 0


@pytest.mark.parametrize("source", ["child_launch.cu", "device_graph.cu"])
def test_a_kernel_that_launches_others_is_unknown(workspace, source):
    build(workspace, source)
    run = workspace.profile("./program")
    assert (run.kernel("parent")["flop"]["fp32"], run.reasons("parent")) == (None, ["launches_kernels"])
    assert run.totals["idle_seconds"] is None


def test_probes_follow_calls_and_count_what_the_counters_do(workspace, gpu):
    if gpu != 9:
        pytest.skip("probes need Hopper")
    build(workspace, "linked_main.cu", "../sass/corpus/linked_functions.cu")
    digests = workspace.run("./program").said
    assert len(digests) == 14

    def counts(*options):
        run = workspace.profile("./program", options=options)
        assert run.said == digests
        return {row["name"]: (row["source"], row["flop"]) for row in run.report["kernels"]}

    by_counters = counts("--probes", "off", "--count", "exact")
    assert sum(flop["fp64"] > 0 for _source, flop in by_counters.values()) == 13
    expected = {name: ("probes", pytest.approx(flop, rel=1e-12)) for name, (_, flop) in by_counters.items()}
    expected["passes_a_constant"] = (None, dict.fromkeys(by_counters["passes_a_constant"][1]))
    assert counts("--counters", "off") == expected
    assert counts("--counters", "off", "--count", "exact", "--instructions", "all") == expected
