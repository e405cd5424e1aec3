"""Small C++ programs on the fake GPU, which each test writes."""

import subprocess

import pytest

PRELUDE = """
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
#include "cublas.hpp"
extern "C" int cuInit(unsigned);
extern "C" void fake_set_routine_body(int (*)(const void*), const void*);
static void* gemm(void* = nullptr) {
  const int math_mode = 0;
  fake_set_routine_body([](const void*) { return 0; }, nullptr);
  cublasSgemm_v2(&math_mode, 0, 0, 1, 1, 1, 0, 0, 1, 0, 1, 0, 0, 1);
  return nullptr;
}
"""


def build(workspace, name, code, *options):
    if b"san.so" in subprocess.check_output(["ldd", workspace.library]):
        pytest.skip("a sanitized library needs a sanitized program")
    fakes = workspace.bin.parent / "tests" / "fake"
    link = [f"-L{fakes}", f"-Wl,--no-as-needed,--disable-new-dtags,-rpath,{fakes}", "-lcublas", "-lcuda"]
    cupti = min(fakes.glob("libcupti.so.*"))
    include = workspace.data.parent / "fake_cuda"
    command = ["c++", f"-I{include}", "-xc++", "-", "-xnone", "-o", name, *options, *link, cupti]
    assert workspace.run(*command, "-ldl", "-pthread", stdin=PRELUDE + code).status == 0
    return f"./{name}"


def profiled(workspace, program):
    run = workspace.run(workspace.flopstat, "-o", "out", program, timeout=30)
    assert run.status == 0
    assert list(workspace.folder.glob("out/*.jsonl")), "the library did not attach"
    return run.said
