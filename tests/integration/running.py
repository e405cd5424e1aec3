"""Jobs that are still running, and terminals to watch them in."""

import subprocess
import time

# 10^9 FLOPs in 5 ms, every 10 ms.
STEADY = "launch kernel=plain ffma=500000000 us=5000 period_ms=10 times={}"
STEADY_RATE = 1e11


def steady(seconds):
    return STEADY.format(round(100 * seconds))


def eventually(look, seconds=30):
    """The first true value of `look`."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return seen


class Tmux:
    """One window, on a server of its own."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.last = ""

    def __call__(self, *words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", "tmux.socket", *map(str, words)]
        variables = self.workspace.env | {"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh", "PS1": "$ "}
        variables["PATH"] = f"{self.workspace.bin}:{variables['PATH']}"
        variables.pop("NO_COLOR", None)
        options = {"cwd": self.workspace.folder, "env": variables, "text": True, "capture_output": True}
        return subprocess.run(command, check=words != ("kill-server",), **options).stdout

    def open(self, command, columns=80, rows=24, shell="sh"):
        self("new-session", "-d", "-x", columns, "-y", rows, shell)
        self.type(command, "Enter")

    def type(self, *keys):
        self("send-keys", *keys)

    def screen(self, *options):
        self.last = self("capture-pane", "-p", *options)
        return self.last

    def shows(self, text, *options):
        eventually(lambda: text in self.screen(*options))
        return self.last
