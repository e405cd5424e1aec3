#!/usr/bin/python3
"""usage: scripts/check_arm.py [--all]

Compiles for AArch64 the product's C++ sources that use the system's own headers, or all of them, with the
options of the build in build/ or $FLOPSTAT_BUILD. It needs g++-aarch64-linux-gnu. Nothing is linked or run.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PRODUCT = {"common", "injection", "profiler", "python", "sass"}
# What differs between processors: system calls, the loader, signals and floating-point state.
SYSTEM_HEADER = re.compile(r"#include <(sys/\w+\.h|link\.h|dlfcn\.h|elf\.h|cfenv|csignal)>")


def is_wanted(source: Path, every_file: bool) -> bool:
    is_ours = source.suffix == ".cpp" and any(source.is_relative_to(ROOT / folder) for folder in PRODUCT)
    return is_ours and (every_file or SYSTEM_HEADER.search(source.read_text()) is not None)


def compiles(entry: dict[str, str]) -> bool:
    options = shlex.split(entry["command"])[1:]
    options[options.index("-o") + 1] = os.devnull
    command = ["aarch64-linux-gnu-g++", *options, "-O0", "-Werror"]
    return subprocess.run(command, cwd=entry["directory"], check=False).returncode == 0


def main() -> None:
    commands = ROOT / os.environ.get("FLOPSTAT_BUILD", "build") / "compile_commands.json"
    if sys.argv[1:] not in ([], ["--all"]):
        sys.exit(__doc__)
    if not commands.exists():
        sys.exit(f"This needs {commands}. Run scripts/test first.")
    entries = json.loads(commands.read_text())
    wanted = {entry["file"]: entry for entry in entries if is_wanted(Path(entry["file"]), len(sys.argv) > 1)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(compiles, wanted.values()))
    print(f"{sum(results)} of {len(results)} files compile for AArch64")
    sys.exit(not (results and all(results)))


if __name__ == "__main__":
    main()
