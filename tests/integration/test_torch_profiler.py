"""torch.profiler gets its records beside flopstat. tests/fake_cuda/kineto.cpp stands in for it."""

import json
import textwrap

import pytest
from python_scripts import Script

PRELUDE = """
import ctypes, json, os, time
from fake_gpu import *

kineto = ctypes.CDLL(os.environ["FAKES"] + "/torch/libtorch_cpu.so")
kineto.profiler_start.restype = ctypes.c_bool
kineto.profiler_stop.restype = ctypes.c_char_p
kineto.profiler_now.restype = ctypes.c_uint64
kernels.launch_kernel(b"plain", 1, 0)
said = {}

def run(name, times, fmas=10):
    for _ in range(times):
        kernels.launch_kernel(name.encode(), 100, fmas)

def start():
    time.sleep(0.05)  # for the GPU's clock
    assert kineto.profiler_start()
    said["started"] = kineto.profiler_now()

def stop():
    time.sleep(0.05)
    said["stopped"] = kineto.profiler_now()
    records = [line.split() for line in kineto.profiler_stop().decode().splitlines()]
    said.setdefault("traces", []).append([(name, int(start), int(end)) for name, start, end in records])
"""


@pytest.fixture
def script(workspace):
    return lambda text: Script(workspace, PRELUDE + textwrap.dedent(text) + "print(json.dumps(said))")


def names(run):
    return [[name for name, _, _ in trace] for trace in json.loads(run.stdout)["traces"]]


@pytest.mark.parametrize("counters", ["auto", "off"])
def test_it_gets_the_kernels_of_its_span_on_its_own_clock(script, self_check, counters):
    text = """
        run("steady", 20)
        start(); run("steady", 30); stop()
        run("steady", 20)
        """
    run = script(text).profile(options=["--counters", counters])
    said = json.loads(run.stdout)
    (trace,) = said["traces"]
    assert names(run) == [["steady"] * 30]
    assert [end - start for _, start, end in trace] == pytest.approx([100_000] * 30, rel=1e-3)
    assert all(said["started"] < start < said["stopped"] for _, start, _ in trace)
    row = run.kernel("steady")
    assert (row["launches"], row["flop"]["fp32"], run.totals["untimed_launches"]) == (70, 1400, 0)
    assert run.report["complete"]
    assert "torch.profiler ran too" in run.text


def test_what_ran_only_under_it_is_timed_and_library_calls_are_counted(script, self_check):
    run = script('start(); run("steady", 9); product(8, 8, 8); read_back(1); stop()\n').profile(options=())
    assert sorted(names(run)[0]) == ["copy", "other", *["steady"] * 9]
    assert (run.kernel("steady")["seconds"], run.reasons("steady")) == (pytest.approx(900e-6), ["timed"])
    assert run.kernel("other")["useful_flop"]["fp32"] == 2 * 8**3


def test_counting_goes_on_after_it(script, self_check):
    run = script('start(); run("steady", 9); stop(); run("steady", 9)\n').profile()
    assert run.kernel("steady")["flop"]["fp32"] == 360


def test_it_can_be_paused_and_used_again(script):
    text = """
        start(); run("plain", 2)
        time.sleep(0.05); kineto.profiler_toggle(False); run("other", 5)
        time.sleep(0.05); kineto.profiler_toggle(True); run("plain", 1)
        stop(); kineto.profiler_finalize()
        run("other", 5)
        start(); run("steady", 4); stop()
        """
    run = script(text).profile()
    assert names(run) == [["plain"] * 3, ["steady"] * 4]
    assert (run.totals["launches"], run.totals["untimed_launches"], run.report["complete"]) == (18, 0, True)


def test_a_probed_node_has_its_own_name(script, self_check):
    text = """
        begin_capture(); run("steady", 1); graph = end_capture()
        start(); replay(graph); stop()
        """
    run = script(text).profile()
    assert (names(run), run.kernel("steady")["flop"]["fp32"]) == ([["steady"]], 20)


def test_a_program_may_exit_while_it_runs(script):
    run = script('start(); run("plain", 200)\n').profile()
    assert (run.totals["launches"], run.report["complete"]) == (201, True)


def test_a_program_without_it_gets_no_note(script):
    assert "torch.profiler" not in script('run("plain", 2)\n').profile().text


def test_beside_the_python_api(workspace, python_package, script):
    text = """
        import flopstat
        flopstat.attach()
        start(); run("plain", 3); read_back(1); time.sleep(0.05)
        with flopstat.profile() as p:
            product(8, 8, 8)
        run("plain", 2); stop()
        with flopstat.profile() as later:
            product(8, 8, 8)
        said["launches"] = [[row["launches"] for row in each.rows()] for each in (p, later)]
        said["notes"] = ["torch.profiler" in each.report() for each in (p, later)]
        said["watched"] = time.sleep(1) or kernels.is_watched()
        """
    run = workspace.run(*script(text).command())
    said = json.loads(run.stdout)
    assert sorted(names(run)[0]) == ["copy", "other", *["plain"] * 5]
    assert (said["launches"], said["notes"], said["watched"]) == ([[1], [1]], [True, False], 0)
