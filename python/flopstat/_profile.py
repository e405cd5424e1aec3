from __future__ import annotations

import html
import json
import os
import shutil
import subprocess
import tempfile
import weakref
from pathlib import Path
from types import TracebackType
from typing import Any, Literal

from flopstat import _library
from flopstat._files import COMMAND
from flopstat._library import ProfileError as ProfileError

Grouping = Literal["kernel", "size", "range", "op", "module", "line", "source"]
Format = Literal["text", "markdown", "html", "svg", "csv", "json", "perfetto"]


class Text(str):
    """A prompt shows it as it would be printed."""

    def __repr__(self) -> str:
        return str(self)


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child has a copy of the profile, and not of its folder
        shutil.rmtree(folder, ignore_errors=True)


def _flattened(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        if isinstance(value, dict):
            flat.update({f"{key}_{name}": each for name, each in _flattened(value).items()})
        else:
            flat[key] = value
    return flat


class Profile:
    """The GPU work that any thread launches between `start` and `stop`. A new start replaces it."""

    def __init__(self) -> None:
        self._is_running = False
        self._folder: Path | None = None
        self._owner: _Owner | None = None
        self._totals: dict[str, Any] | None = None

    def start(self) -> None:
        if not _library.is_under_the_command():
            _library.start(self)
        self._is_running, self._folder, self._totals = True, None, None

    def stop(self) -> None:
        """Waits for the kernels that have been launched."""
        self._stop(waits=True)

    def _stop(self, waits: bool) -> None:
        if not self._is_running:
            raise ProfileError("this profile has not been started")
        if _library.is_under_the_command():
            self._is_running = False
            return
        folder = Path(tempfile.mkdtemp(prefix="flopstat-"))
        self._owner = _Owner(folder)
        try:
            _library.stop(folder, waits)
        finally:
            if any(folder.iterdir()):
                self._is_running, self._folder = False, folder

    def __enter__(self) -> Profile:
        self.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            # After an error, a kernel may be waiting for what the block never did.
            self._stop(waits=error is None)
        except ProfileError:
            if error is None:
                raise

    @property
    def totals(self) -> dict[str, Any]:
        """The `totals` of the JSON report."""
        if self._totals is None:
            self._totals = json.loads(self._run("--format=json"))["totals"]
        return self._totals

    @property
    def flop(self) -> dict[str, int | None]:
        """Executed FLOPs by precision, such as "fp32" and "tensor_bf16". None is unknown."""
        return dict(self.totals["flop"])

    @property
    def useful_flop(self) -> dict[str, int | None]:
        """The FLOPs that library calls asked for, without padding."""
        return dict(self.totals["useful_flop"])

    @property
    def gpu_seconds(self) -> float | None:
        """The sum of the kernels' times."""
        seconds: float | None = self.totals["gpu_seconds"]
        return seconds

    def report(
        self,
        by: Grouping = "kernel",
        *,
        format: Format = "text",
        details: bool = False,
        top: int | None = None,
    ) -> str:
        """As flopstat report prints it. The first on a GPU measures its peaks, which takes some seconds."""
        options = [f"--by={by}", f"--format={format}", "--measure-peaks"]
        options += ["--details"] * details + [f"--top={top}"] * (top is not None)
        text = self._run(*options)
        if format == "text":  # its last lines suggest commands, for a folder that will be gone
            text = "".join(line for line in text.splitlines(True) if str(self._folder) not in line)
        return Text(text)

    def rows(self, by: Grouping = "kernel") -> list[dict[str, Any]]:
        """For pandas.DataFrame: the JSON report's rows, with keys such as "flop_tensor_bf16"."""
        return [_flattened(row) for row in json.loads(self.report(by, format="json"))["kernels"]]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Stores it in a new folder, for flopstat report and flopstat diff."""
        self.report()
        shutil.copytree(self._stored(), Path(folder).expanduser())

    def _stored(self) -> Path:
        if _library.is_under_the_command():
            raise ProfileError("this process is under the flopstat command, whose report has all its work")
        if self._folder is None:
            raise ProfileError(f"this profile has not been {'stopped' if self._is_running else 'started'}")
        return self._folder

    def _run(self, *options: str) -> str:
        result = subprocess.run(
            [COMMAND, "report", self._stored(), *options],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if result.returncode != 0:
            raise ProfileError(result.stderr.strip().removeprefix("flopstat: "))
        return result.stdout

    def __repr__(self) -> str:
        if self._folder is None:
            return f"<flopstat.Profile, {'running' if self._is_running else 'empty'}>"
        return f"<flopstat.Profile of {self.totals['launches']} launches>"

    def _repr_html_(self) -> str | None:
        """The page, kept apart from the notebook's own styles and scripts."""
        if self._folder is None:
            return None
        page = html.escape(self.report(format="html"))
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


class _Owner:
    """Removes a folder once nothing refers to it."""

    def __init__(self, folder: Path) -> None:
        weakref.finalize(self, _remove, folder, os.getpid())


def profile() -> Profile:
    """For a with statement, or for its start and stop methods."""
    return Profile()


def attach() -> None:
    """Starts CUDA and watches what the program loads, so that later profiles can count more of it.

    Call it before the first kernel. Without it, the first profile attaches.
    """
    if not _library.is_under_the_command():
        _library.attached()
