"""flopstat run, and the library on its own."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

LAUNCH = "launch ffma=1000000000 us=100"


def test_output_input_and_status_pass_through(workspace):
    script = 'read line; echo "out $line"; echo err >&2; "$0" launch >/dev/null; exit 42'
    run = workspace.run(workspace.flopstat, "sh", "-c", script, workspace.bin / "fake_program", stdin="in\n")
    assert (run.status, run.stdout) == (42, "out in\n")
    assert run.stderr.startswith("err\n")
    assert "exit 42" in run.text
    assert len(list(workspace.folder.glob("flopstat-*"))) == 1


@pytest.mark.parametrize(
    "before", [[], ["run"], ["--"], ["-o", "top"], ["run", "--force"], ["--count=off", "-o", "x", "--"]]
)
def test_words_after_the_program_are_its_own(workspace, before):
    words = ["--help", "-o", "--", "", "a b", "$HOME"]
    run = workspace.run(workspace.flopstat, *before, "printf", "[%s]", *words)
    assert run.stdout == "".join(f"[{word}]" for word in words)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGHUP])
def test_a_signal_reaches_the_program_which_may_handle_it(workspace, number):
    # Python handles a signal that comes just before a sleep only after it, so the sleeps are short.
    program = (
        f"import signal, sys, time; signal.signal({number:d}, lambda *_: sys.exit(9));"
        "print(flush=True); [time.sleep(0.01) for _ in range(3000)]"
    )
    with workspace.start(workspace.flopstat, sys.executable, "-c", program) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait(10) == 9


def test_killing_flopstat_kills_the_program(workspace):
    with workspace.start(workspace.flopstat, "sh", "-c", "echo; exec sleep 30") as process:
        process.stdout.readline()
        process.kill()
        process.communicate(timeout=10)  # ends when the program has closed its output
    assert process.returncode == -signal.SIGKILL


def test_ctrl_c_reaches_the_program_once(workspace):
    program = (
        "import signal, time; seen = []; signal.signal(2, lambda *_: seen.append(1));"
        "print(flush=True); time.sleep(1); print(len(seen))"
    )
    keyboard, terminal = os.openpty()
    command = ["setsid", "--ctty", "--wait", workspace.flopstat, sys.executable, "-c", program]
    with workspace.start(*command, stdin=terminal) as process:
        process.stdout.readline()
        os.write(keyboard, b"\x03")
        assert process.communicate(timeout=10)[0] == "1\n"
    assert process.returncode == 0


def test_death_by_a_signal_is_passed_on_after_the_report(fake):
    run = fake(LAUNCH, f"raise signal={signal.SIGSEGV:d}", status=-signal.SIGSEGV)
    assert run.report["signal"] == signal.SIGSEGV


def test_a_closed_stderr_does_not_change_the_status(workspace):
    with workspace.start(
        workspace.flopstat, workspace.bin / "fake_program", LAUNCH, "sleep ms=200", "exit status=3"
    ) as process:
        process.stderr.close()
        assert process.wait(10) == 3


def test_a_command_without_cuda_leaves_nothing_behind(workspace):
    run = workspace.run(workspace.flopstat, "true")
    assert run.status == 0
    assert "did not start CUDA" in run.stderr
    assert not list(workspace.folder.iterdir())


def test_processes_of_one_command_share_a_profile(workspace):
    run = workspace.profile("sh", "-c", '"$0" "$1" & "$0" "$1"; wait', workspace.bin / "fake_program", LAUNCH)
    assert (run.report["processes"], run.totals["flop"]["fp32"]) == (2, 4e9)


def test_another_jobs_profile_is_kept_unless_forced(workspace, fake):
    fake("launch ffma=1")
    (workspace.folder / "out" / "notes.jsonl").write_text("mine")
    second = [workspace.bin / "fake_program", "launch ffma=2"]
    refused = workspace.run(workspace.flopstat, "-o", "out", *second)
    assert (refused.status, refused.stdout) == (125, "")
    assert "--force" in refused.stderr
    assert workspace.run(workspace.flopstat, "-o", "out", "--force", "./missing").status == 127
    assert workspace.report("out")["totals"]["flop"]["fp32"] == 2

    assert workspace.run(workspace.flopstat, "-o", "out", "--force", *second).status == 0
    assert workspace.report("out")["totals"]["flop"]["fp32"] == 4
    assert (workspace.folder / "out" / "notes.jsonl").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 125, "no command to profile"),
        (["--budget", "soon", "echo"], 125, "--budget: expected seconds"),
        (["--count", "most", "echo"], 125, "--count: expected sample, exact, estimate or off, not 'most'"),
        (["--by", "colour", "echo"], 125, "--by: expected kernel or size"),
        (["--top", "-1", "echo"], 125, "--top: expected a whole number"),
        (["--forc", "echo"], 125, "'--forc'"),
        (["-o", "/proc/none", "echo"], 125, "cannot create the folder /proc/none"),
        (["-o", "", "echo"], 125, "--output: the folder's name is empty"),
        (["doctor", "now"], 2, "doctor takes no 'now'"),
        (["no-such-program"], 127, "cannot run 'no-such-program'"),
        (["/etc/passwd"], 126, "Permission denied"),
        (["top"], 2, "flopstat run top"),
        (["--interval", "5", "echo"], 125, "--interval needs --live"),
        (["--completion", "csh"], 125, "--completion: expected bash or zsh or fish"),
    ],
)
def test_a_bad_command_line_is_refused_before_anything_runs(workspace, words, status, message):
    run = workspace.run(workspace.flopstat, *words)
    assert (run.status, run.stdout) == (status, "")
    assert message in run.stderr
    assert not list(workspace.folder.iterdir())


def test_cached_peaks_are_used_and_stored_with_the_profile(workspace, fake, tmp_path):
    uuid = "GPU-fafafafa-fafa-fafa-fafa-fafafafafafa"
    version = workspace.run(workspace.flopstat, "--version").stdout.split()[1]
    cache = tmp_path / "cache" / "flopstat" / f"peaks-{version}-{uuid}-132.json"
    cache.parent.mkdir(parents=True)
    peaks = {"fp32": {"burst": 40e12, "sustained": None, "ceiling": None}}
    cache.write_text(json.dumps({"devices": [{"name": "Fake GPU", "uuid": uuid, "peaks": peaks}]}))
    run = fake(LAUNCH + " times=20", env={"XDG_CACHE_HOME": tmp_path / "cache"})
    assert "50% of measured peak" in run.text
    cache.unlink()
    assert workspace.report("out")["kernels"][0]["percent_of_peak"] == pytest.approx(50)


def test_without_peaks_the_ceiling_is_used_and_labelled(fake):
    run = fake(LAUNCH + " times=20")
    assert "30% of the hardware ceiling" in run.text
    assert "Some peaks of Fake GPU were not measured" in run.text


def alone(workspace, *steps, library=None, **env):
    env["CUDA_INJECTION64_PATH"] = library or workspace.library
    return workspace.run(workspace.bin / "fake_program", *steps, env=env)


def test_the_library_alone_reports_after_the_programs_output(workspace):
    env = {"CUDA_INJECTION64_PATH": workspace.library}
    with workspace.start(
        workspace.bin / "fake_program", LAUNCH, env=env, stderr=subprocess.STDOUT
    ) as process:
        merged = process.communicate(timeout=30)[0]
    assert merged.index("runs 1") < merged.index("FP32") < merged.index("plain\n")
    (folder,) = workspace.folder.glob("flopstat-*")
    assert workspace.report(folder)["totals"]["flop"]["fp32"] == 2e9


def test_the_library_alone_keeps_stdout_and_the_status(workspace):
    run = alone(workspace, LAUNCH, "fork", "exit status=5")
    assert (run.status, run.stdout) == (5, "child 7\n")
    assert run.stderr.count("Counted 100%") == 1


def test_the_library_alone_steps_aside_from_another_jobs_profile(workspace):
    alone(workspace, "launch ffma=1", FLOPSTAT_OUTPUT="out")
    assert "holds another job's profile" in alone(workspace, "launch ffma=2", FLOPSTAT_OUTPUT="out/").stderr
    (beside,) = workspace.folder.glob("out-*")
    assert [workspace.report(folder)["totals"]["flop"]["fp32"] for folder in ("out", beside)] == [2, 4]
    alone(workspace, "launch ffma=3", FLOPSTAT_OUTPUT="out", FLOPSTAT_FORCE=1)
    assert workspace.report("out")["totals"]["flop"]["fp32"] == 6


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"FLOPSTAT_BUDGET": "lots"}, "FLOPSTAT_BUDGET: expected"),
        ({"FLOPSTAT_OUTPUT": "/proc/none"}, "cannot create"),
    ],
)
def test_a_bad_variable_warns_and_the_program_runs(workspace, env, message):
    run = alone(workspace, LAUNCH, **env)
    assert (run.status, run.said["runs"]) == (0, 1)
    assert message in run.stderr


def test_names_may_hold_any_bytes(workspace):
    odd = b'a\xff\x1b[2J"\\\xc3\xa9'
    program = [workspace.bin / "fake_program", b"launch ffma=1 times=20 kernel=" + odd]
    run = subprocess.run(
        [workspace.flopstat, "-o", odd, *program], cwd=workspace.folder, capture_output=True, check=True
    )
    assert b"\x1b" not in run.stderr
    (kernel,) = workspace.report(odd)["kernels"]
    assert (kernel["symbol"], kernel["flop"]["fp32"]) == (odd.decode(errors="replace"), 40)


@pytest.mark.skipif(shutil.which("nvidia-smi") is not None, reason="needs a machine with no driver")
def test_doctor_says_what_to_install(workspace):
    run = workspace.run(workspace.flopstat, "doctor")
    assert run.status == 1
    assert run.stdout.startswith("ok   library")
    assert "FIX  driver    There is no libcuda.so.1. Install NVIDIA's driver" in run.stdout


def test_an_installation_can_be_moved(workspace):
    subprocess.run(
        ["cmake", "--install", workspace.bin.parent, "--prefix", workspace.folder / "a"], check=True
    )
    prefix = (workspace.folder / "a").rename(workspace.folder / "b c")
    assert (
        "Counted 100%"
        in workspace.run(prefix / "bin" / "flopstat", workspace.bin / "fake_program", LAUNCH).stderr
    )
    library = prefix / "lib" / "libflopstat_inject.so"
    assert "Counted 100%" in alone(workspace, LAUNCH, library=library).stderr
    shutil.rmtree(prefix / "bin")
    assert "For the report, run: flopstat report" in alone(workspace, LAUNCH, library=library).stderr
