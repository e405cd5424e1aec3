"""Runs PyTorch scripts in forks of this process, which has imported PyTorch and has not started CUDA."""

import ctypes
import importlib
import itertools
import os
import random
import runpy
import shutil
import socket
import sys
from dataclasses import dataclass, field
from pathlib import Path

import steps
from runner import HERE, Profilers, Result, run


@dataclass(frozen=True)
class Script:
    words: list[str]
    variables: dict[str, str] = field(default_factory=dict)


class Fork:
    """A script that waits for its turn before every so many steps."""

    def __init__(self, script: Script, steps_a_turn: int) -> None:
        self.script = script
        sys.stdout.flush()
        self.output, writer = os.pipe()
        self.turns, its_end = socket.socketpair()
        self.pid = os.fork()
        if self.pid == 0:
            os.dup2(writer, sys.stdout.fileno())
            self.become_script(its_end, steps_a_turn)
        os.close(writer)
        its_end.close()

    def become_script(self, turns: socket.socket, steps_a_turn: int) -> None:
        numbers = itertools.count()

        def wait_for_turn() -> None:
            if next(numbers) % steps_a_turn == 0:
                turns.send(b".")
                turns.recv(1)

        steps.before_step.append(wait_for_turn)
        os.environ |= self.script.variables
        sys.argv = [str(HERE / word) if word.endswith(".py") else word for word in self.script.words]
        runpy.run_path(sys.argv[0], run_name="__main__")
        sys.stdout.flush()
        ctypes.CDLL(None).exit(0)  # runs the library's exit handler, and none of this script's

    def wants_a_turn(self) -> bool:
        return self.turns.recv(1) != b""

    def take_turn(self) -> bool:
        self.turns.send(b".")
        return self.wants_a_turn()

    def result(self) -> Result:
        with os.fdopen(self.output) as pipe:
            output = pipe.read()
        if os.waitpid(self.pid, 0)[1] != 0:
            sys.exit(f"{self.script} failed: {output}")
        return Result(output, 0)


def prepare(build: Path, *modules: str) -> None:
    run([build / "bin" / "flopstat", "doctor"])  # probes need its self-check
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    for module in ("torch._dynamo", *modules):
        importlib.import_module(module)


def run_in_turns(scripts: list[Script], steps_a_turn: int) -> list[Result]:
    """Only one runs at a time, and all meet the same changes in the host's speed."""
    forks = [Fork(script, steps_a_turn) for script in scripts]
    running = [fork for fork in forks if fork.wants_a_turn()]
    while running:
        running = [fork for fork in random.sample(running, len(running)) if fork.take_turn()]
    return [fork.result() for fork in forks]


def run_alone(script: Script) -> Result:
    return run_in_turns([script], sys.maxsize)[0]


def bare_traced(words: list[str], profilers: Profilers, **variables: str) -> Script:
    return Script(words, profilers.injecting("libbare_tracer.so") | variables)


def profiled(words: list[str], profilers: Profilers, **settings: str) -> Script:
    """`settings` are flopstat's options, such as counters="off". It empties the profile's folder."""
    shutil.rmtree(profilers.profile, ignore_errors=True)
    profilers.profile.mkdir(parents=True)
    settings |= {"output": str(profilers.profile), "job": "bench"}  # with a job, no report is printed
    variables = {f"FLOPSTAT_{name.upper()}": value for name, value in settings.items()}
    return Script(words, profilers.injecting("libflopstat_inject.so") | variables)
