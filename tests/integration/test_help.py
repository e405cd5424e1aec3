"""Help, and completion in the shell."""

import re
import shutil

import pytest

COMMANDS = ["run", "report", "top", "export", "diff", "inspect", "peak", "validate", "doctor"]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_examples(workspace, command):
    run = workspace.run(workspace.flopstat, command, "--help")
    assert (run.status, run.stderr) == (0, "")
    assert re.search(r"For example:\n  flopstat ", run.stdout)
    assert max(map(len, run.stdout.splitlines())) <= 80
    assert command in workspace.run(workspace.flopstat, "--help").stdout


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([""], COMMANDS),
        (["d"], ["diff", "doctor"]),
        (["--li"], ["--live"]),
        (["export", "job", "--li"], ["--listen"]),
        (["report", "--format", "s"], ["svg"]),
        (["report", "--format=j"], ["--format=json"]),
        (["report", "--format", "="], ["text", "json", "html", "svg", "csv", "markdown", "perfetto"]),
        (["diff", "--by", "=", "r"], ["range"]),
        (["-o", "top", "--force", "--count", "e"], ["exact", "estimate"]),
        (["-o", ""], []),
        (["report", ""], []),
        (["python", "--li"], []),
        (["run", "--", "--li"], []),
        (["--nonsense", "--vers"], ["--version"]),
    ],
)
def test_completion_knows_commands_options_and_choices(workspace, words, expected):
    run = workspace.run(workspace.flopstat, "--complete", *words)
    assert (run.status, run.stdout.split()) == (0, expected)


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        ("bash --norc", 'eval "$(flopstat --completion bash)"'),
        ("zsh -f", 'autoload compinit; compinit -u -D; eval "$(flopstat --completion zsh)"'),
        ("fish --no-config", "flopstat --completion fish | source"),
    ],
)
def test_the_shells_complete_words_and_folders(workspace, tmux, shell, setup):
    if shutil.which(shell.split()[0]) is None:
        pytest.skip(f"needs {shell}")
    (workspace.folder / "baseline").mkdir()
    workspace.env["HOME"] = str(workspace.folder)
    tmux.open(setup + "; expr 6000 + 7", columns=120, shell=shell)
    tmux.shows("6007")
    for keys, completed in [
        ("flopstat rep", "report"),
        ("--form", "--format"),
        ("mark", "markdown"),
        ("base", "baseline"),
    ]:
        tmux.type("-l", "--", keys)
        tmux.type("Tab")
        tmux.shows(completed)
    assert "flopstat report --format markdown baseline" in tmux.screen()
