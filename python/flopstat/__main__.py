"""Tells the native command where pip has put CUPTI, and becomes it."""

import os
import signal
import sys
from pathlib import Path

from flopstat._files import COMMAND, cupti_folders


def callers_environment() -> dict[bytes, bytes]:
    """os.environ will not do: Python sets LC_CTYPE there when the locale is C."""
    entries = (entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    return {name: value for name, _, value in entries if name}


def main() -> None:
    environment = callers_environment()
    if folders := cupti_folders():
        environment.setdefault(b"FLOPSTAT_CUPTI_PATH", os.fsencode(":".join(folders)))
    # Python ignores these as it starts, and the program would inherit that. launcher.cpp saw them before.
    ignored = environment.pop(b"FLOPSTAT_IGNORED_SIGNALS", b"").split()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_IGN if b"%d" % number in ignored else signal.SIG_DFL)
    try:
        os.execve(COMMAND, [str(COMMAND), *sys.argv[1:]], environment)
    except OSError as error:
        sys.exit(f"flopstat: cannot run {COMMAND}: {error.strerror}; install flopstat again")


if __name__ == "__main__":
    main()
