"""The injection library, loaded into this process. injection/api/on_demand.cpp is the other side."""

from __future__ import annotations

import ctypes
import functools
import os
import subprocess
import tempfile
import time
import weakref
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


_started_for: weakref.ref[object] | None = None


def start(owner: object) -> None:
    """An earlier owner that was lost while running, as when a notebook's cell is run again, is stopped."""
    global _started_for
    if _started_for is not None and _started_for() is None:
        with tempfile.TemporaryDirectory() as folder:
            stop(Path(folder), waits=False)
    _check(attached().flopstat_start())
    _started_for = weakref.ref(owner)


def _try_to_stop(folder: Path, patience: float, forced: bool) -> bool:
    global _started_for
    has_stopped = ctypes.c_bool()
    settings = ctypes.c_double(patience), ctypes.c_bool(forced)
    _check(attached().flopstat_stop(bytes(folder), *settings, ctypes.byref(has_stopped)))
    if has_stopped:
        _started_for = None
    return has_stopped.value


def stop(folder: Path, waits: bool) -> None:
    """Writes the profile in an empty folder. Each try is short, so that Ctrl-C is heard."""
    start = time.monotonic()
    try:
        while True:
            waited = time.monotonic() - start
            forced = not waits or waited >= LONGEST_WAIT_SECONDS
            if _try_to_stop(folder, min(max(waited, 0.1), 2), forced):
                return
            time.sleep(min(waited / 10, 0.05))
    except KeyboardInterrupt:
        if not any(folder.iterdir()):
            _try_to_stop(folder, 0, forced=True)
        raise
