"""The injection library, loaded into this process. injection/api/on_demand.cpp is the other side."""

from __future__ import annotations

import ctypes
import functools
import os
import subprocess
import tempfile
import time
from pathlib import Path

from flopstat._files import COMMAND, LIBRARY, cupti_folders

# A kernel that waits for this thread would never end.
LONGEST_WAIT_SECONDS = 60


class ProfileError(RuntimeError):
    """Nothing could be measured, or reported. The message says why."""


def is_under_the_command() -> bool:
    return Path(os.environ.get("CUDA_INJECTION64_PATH", "")).name == LIBRARY.name


def _check(problem: bytes | None) -> None:
    if problem is not None:
        raise ProfileError(os.fsdecode(problem))


def _start_cuda() -> None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise ProfileError("there is no NVIDIA driver here: libcuda.so.1 cannot be loaded") from error
    if status := driver.cuInit(0):
        raise ProfileError(f"CUDA cannot start here (error {status}); run flopstat doctor")


def _check_probes() -> None:
    """The command checks them once for each driver, before any program, and stores the result."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([COMMAND, "run", "-o", folder, "true"], capture_output=True, check=False)


@functools.cache
def attached() -> ctypes.CDLL:
    _start_cuda()
    _check_probes()
    library = ctypes.CDLL(str(LIBRARY))
    for function in (library.flopstat_attach, library.flopstat_start, library.flopstat_stop):
        function.restype = ctypes.c_char_p
    is_chosen = "FLOPSTAT_CUPTI_PATH" in os.environ
    os.environ.setdefault("FLOPSTAT_CUPTI_PATH", ":".join(cupti_folders()))
    try:
        _check(library.flopstat_attach())
    finally:
        if not is_chosen:
            del os.environ["FLOPSTAT_CUPTI_PATH"]
    return library


def start() -> None:
    _check(attached().flopstat_start())


def _try_to_stop(folder: Path, forced: bool) -> bool:
    has_stopped = ctypes.c_bool()
    _check(attached().flopstat_stop(bytes(folder), ctypes.c_bool(forced), ctypes.byref(has_stopped)))
    return has_stopped.value


def stop(folder: Path, waits: bool) -> None:
    """Writes the profile in an empty folder. Each try is short, so that Ctrl-C is heard."""
    deadline = time.monotonic() + (LONGEST_WAIT_SECONDS if waits else 0)
    try:
        while not _try_to_stop(folder, forced=time.monotonic() >= deadline):
            pass
    except KeyboardInterrupt:
        if not any(folder.iterdir()):
            _try_to_stop(folder, forced=True)
        raise
