"""Runs a PyTorch script in a fork of this process, which has imported PyTorch and has not started CUDA."""

import ctypes
import importlib
import os
import runpy
import shutil
import sys
from pathlib import Path

from runner import HERE, Profilers, Result, run


def prepare(build: Path, *modules: str) -> None:
    run([build / "bin" / "flopstat", "doctor"])  # probes need its self-check
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    for module in ("torch._dynamo", *modules):
        importlib.import_module(module)


def run_forked(words: list[str], variables: dict[str, str] | None = None) -> Result:
    sys.stdout.flush()
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        os.dup2(writer, sys.stdout.fileno())
        os.environ |= variables or {}
        sys.argv = [str(HERE / word) if word.endswith(".py") else word for word in words]
        runpy.run_path(sys.argv[0], run_name="__main__")
        sys.stdout.flush()
        ctypes.CDLL(None).exit(0)  # runs the library's exit handler, and none of this script's
    os.close(writer)
    with os.fdopen(reader) as pipe:
        output = pipe.read()
    if os.waitpid(child, 0)[1] != 0:
        sys.exit(f"{' '.join(words)} failed with {variables}: {output}")
    return Result(output, 0)


def run_bare_traced(words: list[str], profilers: Profilers) -> Result:
    return run_forked(words, profilers.injecting("libbare_tracer.so"))


def run_profiled(words: list[str], profilers: Profilers, **settings: str) -> Result:
    """`settings` are flopstat's options, such as counters="off"."""
    shutil.rmtree(profilers.profile, ignore_errors=True)
    profilers.profile.mkdir(parents=True)
    settings |= {"output": str(profilers.profile), "job": "bench"}  # with a job, no report is printed
    variables = {f"FLOPSTAT_{name.upper()}": value for name, value in settings.items()}
    return run_forked(words, profilers.injecting("libflopstat_inject.so") | variables)
