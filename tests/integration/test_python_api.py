"""flopstat.profile(), in a process that the command did not start."""

import json
import sys
import textwrap

import pytest
from python_scripts import PYTHONS, WITH_TORCH, Script

PRELUDE = """
import ctypes, json, os, sys, threading, time
import flopstat
from fake_gpu import *

def say(**values):
    print(json.dumps(values), flush=True)

def problem(action):
    try:
        action()
    except flopstat.ProfileError as error:
        return str(error)
"""
CUBE = 2 * 128**3


@pytest.fixture
def script(workspace, python_package):
    (workspace.folder / "temp").mkdir()
    workspace.env["TMPDIR"] = str(workspace.folder / "temp")
    return lambda text: Script(workspace, PRELUDE + textwrap.dedent(text))


@pytest.fixture
def api(workspace, script):
    """What the program said."""

    def run(text, python=sys.executable, **env):
        result = workspace.run(*script(text).command(python), env=env)
        assert (result.status, result.stderr) == (0, "")
        assert not any((workspace.folder / "temp").iterdir())
        return {
            name: value for line in result.stdout.splitlines() for name, value in json.loads(line).items()
        }

    return run


@pytest.mark.parametrize(
    "before", ["", "product(128, 128, 128)", "flopstat.attach(); product(128, 128, 128)"]
)
def test_one_product_is_exact_whenever_cuda_started(api, before):
    said = api(f"""
        {before}
        with flopstat.profile() as p:
            product(128, 128, 128)
        product(128, 128, 128)
        say(flop=p.flop, useful=p.useful_flop, seconds=p.gpu_seconds, launches=p.totals["launches"])
        """)
    assert (said["flop"]["fp32"], said["useful"]["fp32"], said["launches"]) == (CUBE, CUBE, 1)
    assert said["seconds"] == pytest.approx(128**3 * 1e-9, rel=0.01)


@pytest.mark.parametrize("counters", ["auto", "off"])
def test_each_of_many_profiles_has_only_its_own_work(api, counters):
    said = api(
        """
        flopstat.attach()
        profiles = []
        for number in range(1, 41):
            launch(20, 7)
            with flopstat.profile() as p:
                for _ in range(number):
                    product(64, 64, 64)
                    product(2 * number, 8, 8)
            profiles.append(p)
            time.sleep(0.7 * (number == 20))
        say(totals=[each.totals for each in profiles])
        """,
        FLOPSTAT_COUNTERS=counters,
    )
    for number, totals in enumerate(said["totals"], 1):
        fmas = number * (64**3 + 2 * number * 64)
        assert (totals["launches"], totals["flop"]["fp32"]) == (2 * number, 2 * fmas)
        assert totals["gpu_seconds"] == pytest.approx(fmas * 1e-9, rel=0.05)
        assert totals["busy_seconds"] == pytest.approx(totals["gpu_seconds"], rel=0.05)
    assert len(said["totals"]) == 40
    assert said["totals"][20]["run_seconds"] < 0.7


def test_counts_from_an_earlier_profile_serve_a_later_one(api):
    said = api("""
        flopstat.attach()
        p = flopstat.profile()
        for times in (60, 1):
            p.start()
            for _ in range(times):
                launch(100, 500)
            p.stop()
            say(**{str(times): p.flop["fp32"]})
        """)
    assert said == {"60": 60_000, "1": 1000}


def test_probes_count_a_kernel_that_was_loaded_after_attaching(api, self_check):
    said = api("""
        for attach in (lambda: None, flopstat.attach):
            attach()
            name = b"steady" if attach is flopstat.attach else b"plain"
            kernels.launch_kernel(name, 10, 5)
        with flopstat.profile() as p:
            kernels.launch_kernel(b"steady", 10, 5)
            launch(10, 5)
        say(**{row["name"]: [row["flop_fp32"], row["source"]] for row in p.rows()})
        """)
    assert said == {"steady": [10, "probes"], "plain": [None, None]}


def test_a_graph_captured_between_profiles_is_counted(api):
    said = api("""
        flopstat.attach()
        time.sleep(0.7)
        begin_capture()
        say(refusal=problem(flopstat.profile().start))
        product(128, 128, 128)
        graph = end_capture()
        for times in (3, 2):
            replay(graph)
            with flopstat.profile() as p:
                for _ in range(times):
                    replay(graph)
            say(**{str(times): [p.totals["launches"], p.useful_flop["fp32"]]})
        """)
    assert said == {"refusal": "a CUDA graph is being captured", "3": [3, 3 * CUBE], "2": [2, 2 * CUBE]}


def test_replays_between_profiles_add_no_time(api):
    text = """
        flopstat.attach()
        begin_capture()
        launch(100, 1)
        graph = end_capture()
        for _ in range(2):
            replay(graph)
            time.sleep(0.02)
            with flopstat.profile() as p:
                for _ in range(5):
                    replay(graph)
        say(seconds=p.gpu_seconds, untimed=p.totals["untimed_launches"])
        """
    assert api(text) == {"seconds": pytest.approx(500e-6), "untimed": 0}


def test_untraced_replays_are_all_in_their_own_profile(api):
    text = """
        flopstat.attach()
        begin_capture()
        for _ in range(200):
            launch(10, 1)
        graph = end_capture()
        for name, bursts in {"long": 6, "short": 1}.items():
            with flopstat.profile() as p:
                for _ in range(bursts):
                    time.sleep(0.25)
                    for _ in range(90):
                        replay(graph)
            say(**{name: [p.totals["launches"], p.gpu_seconds, p.totals["untraced_launches"] > 0]})
        """
    assert api(text) == {
        "long": [108_000, pytest.approx(1.08, rel=1e-3), True],
        "short": [18_000, pytest.approx(0.18, rel=1e-3), False],
    }


@pytest.mark.parametrize("queued", [0, 1.5])
def test_another_threads_replay_during_the_stop_adds_no_time(api, queued):
    text = f"""
        flopstat.attach()
        begin_capture()
        launch(400_000, 1)
        graph = end_capture()
        with flopstat.profile() as p:
            replay(graph)
            time.sleep(0.5)
            launch({int(1e6 * queued) + 1}, 1)
            replay(graph)
            threading.Timer({queued + 0.1}, replay, [graph]).start()
        say(seconds=p.gpu_seconds, untimed=p.totals["untimed_launches"])
        """
    assert api(text, FAKE_TRAP="real_time") == {
        "seconds": pytest.approx(0.8 + queued, rel=1e-3),
        "untimed": 1,
    }


def test_while_stopped_launches_are_neither_hooked_nor_traced(api):
    said = api("""
        with flopstat.profile():
            launch(10, 5)
            say(started=kernels.is_watched())
        def settled():
            deadline = time.monotonic() + 20
            while kernels.is_watched() and time.monotonic() < deadline:
                time.sleep(0.05)
            return kernels.is_watched()
        say(stopped=settled())
        time.sleep(6)
        begin_capture()
        launch(10, 5)
        end_capture()
        say(after_a_capture=settled())
        """)
    assert said == {"started": 1, "stopped": 0, "after_a_capture": 0}


def test_other_threads_may_launch_through_starts_and_stops(api):
    """The fake's counters start so soon that a launch from before the start may still be under way."""
    said = api(
        """
        flopstat.attach()
        done = False
        def busy():
            while not done:
                launch(0.01, 5)
        threads = [threading.Thread(target=busy) for _ in range(2)]
        [thread.start() for thread in threads]
        for number in range(20):
            with flopstat.profile() as p:
                product(16, 16, 16)
            time.sleep(0.7 * (number == 10))
            say(**{str(number): [p.useful_flop["fp32"], p.totals["untimed_launches"]]})
        done = True
        """,
        FLOPSTAT_COUNTERS="off",
    )
    assert list(said.values()) == [[2 * 16**3, 0]] * 20


@pytest.mark.parametrize("version", sorted(PYTHONS.keys() & {"3.9", "3.15", "own"}))
def test_it_gives_rows_reports_a_page_and_a_folder(api, workspace, version):
    said = api(
        """
        with flopstat.profile() as p:
            product(128, 128, 128)
        p.save("kept")
        say(rows=p.rows(by="line"), text=repr(p.report()), page=p._repr_html_(), shown=repr(p))
        say(mistake=problem(lambda: p.report(by="layer")))
        """,
        PYTHONS[version],
    )
    (row,) = said["rows"]
    assert (row["name"].split(":")[0], row["flop_fp32"], row["useful_flop_fp32"]) == ("train.py", CUBE, CUBE)
    assert not any(isinstance(value, dict) for value in row.values())
    assert "FLOP/s" in said["text"]
    assert "\\n" not in said["text"]
    assert said["page"].startswith('<iframe sandbox="allow-scripts"')
    assert said["page"].count("<") == 2
    assert said["shown"] == "<flopstat.Profile of 1 launches>"
    assert "layer" in said["mistake"]
    assert workspace.report("kept")["totals"]["flop"]["fp32"] == CUBE


def test_misuse_is_named_and_loses_nothing(api):
    said = api("""
        p = flopstat.profile()
        say(early=problem(lambda: p.flop), unstarted=problem(p.stop))
        try:
            with p:
                product(128, 128, 128)
                say(inside=problem(lambda: p.flop), nested=problem(flopstat.profile().start))
                raise KeyError
        except KeyError:
            pass
        if os.fork() == 0:
            say(forked=problem(flopstat.profile().start))
            sys.exit()
        os.wait()
        say(flop=p.flop["fp32"])
        flopstat.profile().start()
        launch(10, 5)
        """)
    assert said == {
        "early": "this profile has not been started",
        "unstarted": "this profile has not been started",
        "inside": "this profile has not been stopped",
        "nested": "another profile of this process has not been stopped",
        "forked": "CUDA cannot be used in a forked process",
        "flop": CUBE,
    }


def test_another_profiler_is_named(api):
    said = api("say(problem=problem(flopstat.profile().start))", FAKE_TRAP="second_subscriber")
    assert "another profiler is attached" in said["problem"]


def test_under_the_command_the_block_runs_and_the_report_is_whole(script):
    text = """
        with flopstat.profile() as p:
            product(128, 128, 128)
        product(128, 128, 128)
        print(problem(lambda: p.flop))
        """
    run = script(text).profile()
    assert run.totals["flop"]["fp32"] == 2 * CUBE
    assert "under the flopstat command" in run.stdout


@pytest.mark.parametrize("python", WITH_TORCH.values(), ids=WITH_TORCH)
def test_modules_are_named_in_it(api, python):
    text = """
        import torch
        torch.backends.mkldnn.enabled = False
        net = torch.nn.Sequential(torch.nn.Linear(32, 64, bias=False), torch.nn.Linear(64, 16, bias=False))
        for _ in range(2):
            net(torch.ones(8, 32)).sum().backward()
            with flopstat.profile() as p:
                net(torch.ones(8, 32)).sum().backward()
        say(**{row["name"]: row["useful_flop_fp32"] for row in p.rows("module")})
        """
    said = api(text, python)
    assert (said["0"], said["1"]) == (2 * 2 * 8 * 32 * 64, 3 * 2 * 8 * 64 * 16)


@pytest.mark.parametrize("python", WITH_TORCH.values(), ids=WITH_TORCH)
def test_backward_work_from_before_the_profile_is_unknown(api, python):
    text = """
        import torch
        torch.backends.mkldnn.enabled = False
        flopstat.attach()
        out = torch.nn.Linear(32, 64, bias=False)(torch.ones(8, 32))
        target = torch.ones(8, 64)
        with flopstat.profile() as p:
            torch.nn.MSELoss()(out, target).backward()
        say(**{row["name"]: row["useful_flop_fp32"] for row in p.rows("module") if row["useful_flop_fp32"]})
        """
    assert api(text, python) == {"(unknown)": 2 * 8 * 32 * 64}


def test_a_capture_from_before_attaching_is_not_broken(api):
    said = api("""
        launch(10, 5)
        begin_capture()
        p = flopstat.profile()
        p.start()
        product(128, 128, 128)
        say(refusal=problem(p.stop))
        replay(end_capture())
        p.stop()
        say(flop=p.useful_flop["fp32"])
        """)
    assert said == {"refusal": "a CUDA graph is being captured", "flop": CUBE}


def test_a_driver_that_cannot_tell_idleness_gives_a_whole_profile(api, workspace):
    text = """
        with flopstat.profile() as p:
            product(128, 128, 128)
        say(complete=json.loads(p.report(format="json"))["complete"], flop=p.flop["fp32"])
        """
    old_driver = workspace.bin.parent / "tests" / "fake" / "old" / "libcuda.so.1"
    assert api(text, LD_PRELOAD=old_driver) == {"complete": True, "flop": CUBE}


def test_a_profile_that_was_lost_while_running_gives_way(api):
    said = api("""
        for times in (1, 2):
            p = flopstat.profile()
            p.start()
            for _ in range(times):
                product(128, 128, 128)
        p.stop()
        say(flop=p.flop["fp32"], text=p.report())
        """)
    assert said["flop"] == 2 * CUBE
    assert "flopstat report" not in said["text"]


def test_a_short_profile_after_a_host_bound_one_is_traced(api):
    text = """
        with flopstat.profile() as p:
            for _ in range(20):
                for _ in range(3000):
                    launch(1, 5)
                time.sleep(0.08)
        say(first=p.totals["untraced_launches"] > 0)
        with flopstat.profile() as p:
            for _ in range(20):
                launch(1000, 5)
        say(seconds=p.gpu_seconds)
        """
    assert api(text, FLOPSTAT_COUNTERS="off") == {"first": True, "seconds": pytest.approx(0.02)}
