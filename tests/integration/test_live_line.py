"""flopstat run --live"""

import re
import signal
import subprocess

import pytest
from running import eventually, steady

LIVE = ["--live", "--interval", "0.2"]
LINE = r"flopstat \d+ s: .*\n"
# Lines that are written in two halves, for as long as the fake program runs.
STUTTER = """"$0" "$1" >/dev/null &
for i in $(seq 20); do printf "begun $i "; sleep 0.2; echo ended; done {}; wait"""
STUTTERED = "".join(f"begun {i} ended\n" for i in range(1, 21))


@pytest.fixture
def live(workspace, background):
    def start(script, *words, **options):
        return background(
            workspace.flopstat,
            "-o",
            "out",
            *LIVE,
            "sh",
            "-c",
            script,
            workspace.bin / "fake_program",
            *words,
            **options,
        )

    return start


def test_the_rate_goes_to_stderr_before_the_report(fake):
    run = fake(steady(4), "exit status=3", options=LIVE, status=3, env={"FAKE_NVML": "on"})
    assert run.stdout == ""
    lines, report = run.stderr.split("\n\n", 1)
    assert re.search(r"s: [\d.]+ GFLOP/s FP32 \(0\.\d% of ceiling\), busy \d+%, .*B/s, [\d.]+ W\n", lines)
    assert re.sub(LINE, "", lines + "\n") == ""
    assert "while busy" in report


@pytest.mark.parametrize("where", ["stderr", "both"])
def test_a_line_never_comes_inside_one_of_the_programs(live, where):
    if where == "stderr":
        output = live(STUTTER.format(">&2"), steady(4)).communicate()[1]
    else:
        output = live(STUTTER.format(""), steady(4), stderr=subprocess.STDOUT).communicate()[0]
    assert len(re.findall("^" + LINE, output, re.MULTILINE)) >= 5
    assert re.sub("^" + LINE, "", output, flags=re.MULTILINE).startswith(STUTTERED + "\nsh -c")


def test_any_bytes_pass_through_whole(workspace, live):
    script = '"$0" "$1" >/dev/null; head -c 5000000 /dev/urandom | tee sent >&2'
    log = re.sub(LINE.encode(), b"", live(script, "launch ffma=1").stderr.buffer.read())
    assert log.startswith((workspace.folder / "sent").read_bytes())


def test_a_log_file_stays_the_programs_own_and_its_lines_stay_whole(workspace, live):
    script = STUTTER.replace("ended;", "ended; sleep 0.13;").format("") + "; test -f /dev/stdout"
    with (workspace.folder / "log").open("w") as log:
        assert live(script, steady(4), stdout=log, stderr=log).wait() == 0
    output = (workspace.folder / "log").read_text()
    assert re.search("^" + LINE, output, re.MULTILINE)
    assert re.sub("^" + LINE, "", output, flags=re.MULTILINE).startswith(STUTTERED)


@pytest.mark.parametrize(("streams", "status"), [("2>&-", 0), (">/dev/full 2>&1", 1)])
def test_odd_streams_leave_the_programs_status_alone(workspace, streams, status):
    assert workspace.run("sh", "-c", f'"$0" --live seq 10000 {streams}', workspace.flopstat).status == status


def test_filters_are_named(fake):
    run = fake(steady(3), options=[*LIVE, "--kernel", "other"])
    assert "s: selected launches only, 0 FLOP/s" in run.stderr


def test_ctrl_z_gives_the_row_back(tmux):
    tmux.open(f"flopstat --live --interval 0.2 fake_program '{steady(60)}'", rows=10, shell="bash --norc")
    tmux.shows("GFLOP/s")
    tmux.type("C-z")
    assert "GFLOP/s" not in tmux.shows("Stopped")
    tmux.type("seq 101 130", "Enter")
    eventually(lambda: tmux.screen().splitlines()[-2] == "130")
    tmux.type("fg", "Enter")
    assert "GFLOP/s" in tmux.shows("GFLOP/s").splitlines()[-1]
    tmux.type("C-c")
    tmux.shows("Roofline")


def test_a_daemon_can_write_after_flopstat_has_ended(live):
    running = live("exec 3<&0; (read go <&3; echo late >&2) >/dev/null &")
    assert running.wait(30) == 0
    assert running.communicate("go\n")[1].endswith("late\n")


def test_the_programs_last_words_after_a_signal_get_through(live):
    running = live("trap 'echo bye >&2; exit 9' TERM; echo ready; while :; do sleep 0.1; done")
    assert running.stdout.readline() == "ready\n"
    running.send_signal(signal.SIGTERM)
    assert running.communicate()[1].startswith("bye\n")
    assert running.returncode == 9


def test_a_reader_that_leaves_ends_the_program_as_it_would_without_flopstat(live):
    running = live("exec yes", stderr=subprocess.STDOUT)
    assert running.stdout.readline() == "y\n"
    running.stdout.close()
    assert running.wait(30) == -signal.SIGPIPE


def test_only_the_first_rank_speaks(fake):
    run = fake(steady(1), options=LIVE, env={"RANK": 1, "WORLD_SIZE": 1})
    assert not re.search(LINE, run.stderr)


def test_in_a_terminal_the_line_keeps_the_last_row_and_then_leaves(workspace, tmux):
    (workspace.folder / "program").write_text(
        "test -t 1 && test -t 2 && echo a terminal\n" + STUTTER.format("") + "; read go"
    )
    command = f"flopstat --live --interval 0.2 sh -c '. ./program' fake_program '{steady(4)}'; seq 101 130"
    tmux.open(command, columns=44, rows=10)
    rows = tmux.shows("begun 15 ended").splitlines()
    assert re.fullmatch(r"flopstat \d+ s: .*", rows[-1])
    assert sum(row.startswith("flopstat") for row in rows) == 1
    tmux.shows("begun 20 ended")
    tmux.type("Enter")
    history = tmux.shows("129\n130\n", "-S", "-")
    assert "a terminal\n" + STUTTERED in history
    assert not re.search(LINE, history)
    assert tmux.screen().splitlines()[-2] == "130"
