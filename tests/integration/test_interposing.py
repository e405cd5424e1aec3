"""Standing in for a library's functions must not disturb a program that uses the loader in odd ways."""

import shutil
import subprocess
from pathlib import Path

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


@pytest.fixture
def build(workspace):
    fakes = workspace.bin.parent / "tests" / "fake"
    if b"san.so" in subprocess.check_output(["ldd", workspace.library]):
        pytest.skip("a sanitized library needs a sanitized program")

    def compile_as(name, code, *options):
        link = [f"-L{fakes}", f"-Wl,--no-as-needed,--disable-new-dtags,-rpath,{fakes}", "-lcublas", "-lcuda"]
        cupti = min(fakes.glob("libcupti.so.*"))
        include = workspace.data.parent / "fake_cuda"
        command = ["c++", f"-I{include}", "-xc++", "-", "-xnone", "-o", name, *options, *link, cupti]
        assert workspace.run(*command, "-ldl", "-pthread", stdin=PRELUDE + code).status == 0
        return f"./{name}"

    return compile_as


def profiled(workspace, program):
    run = workspace.run(workspace.flopstat, "-o", "out", program, timeout=30)
    assert run.status == 0
    assert list(workspace.folder.glob("out/*.jsonl")), "the library did not attach"
    return run.said


def test_a_program_at_a_fixed_address_can_keep_a_pointer_to_dlsym(workspace, build):
    code = """
    void* (*volatile look_up)(void*, const char*);
    int main() {
      look_up = dlsym;
      cuInit(0);
      printf("found %d\\n", dlsym(RTLD_DEFAULT, "puts") && look_up(RTLD_DEFAULT, "cublasSgemm_v2"));
    }"""
    assert profiled(workspace, build("program", code, "-fno-pie", "-no-pie")) == {"found": 1}


def test_a_constructor_can_wait_for_a_thread_that_calls_a_library(workspace, build):
    plugin = """
    extern "C" void* work(void*);
    [[gnu::constructor]] static void warm_up() {
      pthread_t thread;
      pthread_create(&thread, nullptr, work, nullptr);
      pthread_join(thread, nullptr);
    }"""
    build("plugin.so", plugin, "-shared", "-fPIC")
    code = """
    extern "C" void* work(void*) { return gemm(); }
    int main() {
      cuInit(0);
      gemm();
      printf("loaded %d\\n", dlopen("./plugin.so", RTLD_NOW) != nullptr);
    }"""
    assert profiled(workspace, build("program", code, "-rdynamic")) == {"loaded": 1}


def test_a_call_keeps_the_loaders_error(workspace, build):
    build("plugin.so", "void use() { gemm(); }", "-shared", "-fPIC")
    code = """
    int main() {
      cuInit(0);
      dlopen("./plugin.so", RTLD_NOW);
      dlopen("./absent.so", RTLD_NOW);
      gemm();
      printf("error %d\\n", dlerror() != nullptr);
    }"""
    assert profiled(workspace, build("program", code)) == {"error": 1}


def test_a_child_can_load_whatever_other_threads_were_doing_at_the_fork(workspace, build):
    build("plugin.so", "", "-shared", "-fPIC")
    code = """
    void* stay_busy(void*) {
      while (true) gemm(dlsym(RTLD_DEFAULT, "puts"));
    }
    int main() {
      cuInit(0);
      pthread_t thread;
      pthread_create(&thread, nullptr, stay_busy, nullptr);
      int loaded = 0;
      for (int status = 0; loaded < 300 && status == 0; loaded += status == 0) {
        if (fork() == 0) {
          alarm(5);
          _exit(dlopen("./plugin.so", RTLD_NOW) == nullptr);
        }
        wait(&status);
      }
      printf("loaded %d\\n", loaded);
      fflush(stdout);
      _exit(0);
    }"""
    assert profiled(workspace, build("program", code)) == {"loaded": 300}


def test_fork_handlers_can_look_up_symbols_as_llvms_openmp_does(workspace, build):
    code = """
    int found = 0;
    void look_up() { found += dlsym(RTLD_DEFAULT, "puts") != nullptr; }
    int main() {
      pthread_atfork(look_up, look_up, [] { alarm(5), look_up(); });
      cuInit(0);
      if (fork() == 0) _exit(found);
      int status = 0;
      wait(&status);
      printf("parent %d\\nchild %d\\n", found, WEXITSTATUS(status));
    }"""
    assert profiled(workspace, build("program", code)) == {"parent": 2, "child": 2}


def test_a_fork_handler_can_wait_for_a_thread_that_looks_up_a_symbol(workspace, build):
    code = """
    pthread_t thread;
    int ends[2];
    void* found = nullptr;
    void* look_up(void*) {
      char byte;
      return read(ends[0], &byte, 1) == 1 ? dlsym(RTLD_DEFAULT, "puts") : nullptr;
    }
    int main() {
      pthread_atfork([] { write(ends[1], "", 1), pthread_join(thread, &found); }, nullptr, nullptr);
      cuInit(0);
      pipe(ends);
      pthread_create(&thread, nullptr, look_up, nullptr);
      if (fork() == 0) _exit(0);
      printf("found %d\\n", found != nullptr);
    }"""
    assert profiled(workspace, build("program", code)) == {"found": 1}


@pytest.mark.parametrize(
    "action",
    ['dlsym(libc, "puts"), dlsym(RTLD_DEFAULT, "puts")', "fork() == 0 ? _exit(0) : void()"],
    ids=["dlsym", "fork"],
)
def test_a_thread_that_lists_the_libraries_can_wait_for_a_lock_as_threadpoolctl_does(
    workspace, build, action
):
    code = f"""
    #include <link.h>
    pthread_mutex_t gil = PTHREAD_MUTEX_INITIALIZER;
    int visit(dl_phdr_info*, size_t, void*) {{
      return pthread_mutex_lock(&gil), pthread_mutex_unlock(&gil), 1;
    }}
    void* list(void*) {{ return dl_iterate_phdr(visit, nullptr), nullptr; }}
    int main() {{
      cuInit(0);
      void* libc = dlopen("libc.so.6", RTLD_NOW);
      pthread_mutex_lock(&gil);
      pthread_t thread;
      pthread_create(&thread, nullptr, list, nullptr);
      usleep(500000);
      {action};
      pthread_mutex_unlock(&gil);
      puts("ended 1");
    }}"""
    assert profiled(workspace, build("program", code)) == {"ended": 1}


@pytest.mark.parametrize("ending", ["throw 1", "pthread_cancel(pthread_self()), pthread_testcancel()"])
def test_an_exception_or_a_cancellation_can_leave_a_library_call(workspace, build, ending):
    code = f"""
    void* work(void*) {{
      const int math_mode = 0;
      fake_set_routine_body([](const void*) {{ return {ending}, 0; }}, nullptr);
      try {{
        cublasSgemm_v2(&math_mode, 0, 0, 1, 1, 1, 0, 0, 1, 0, 1, 0, 0, 1);
      }} catch (int) {{
        return PTHREAD_CANCELED;
      }}
      return nullptr;
    }}
    int main() {{
      cuInit(0);
      pthread_t thread;
      void* result = nullptr;
      pthread_create(&thread, nullptr, work, nullptr);
      pthread_join(thread, &result);
      printf("left %d\\n", result == PTHREAD_CANCELED);
    }}"""
    assert profiled(workspace, build("program", code)) == {"left": 1}


def test_a_cancellation_waits_for_the_programs_own_cancellation_point(workspace, build):
    code = """
    #include "kernels.hpp"
    int launches = 0;
    void* work(void*) {
      pthread_cancel(pthread_self());
      for (; launches < 200; ++launches) launch_kernel("plain", 1, 1);
      pthread_testcancel();
      return nullptr;
    }
    int main() {
      launch_kernel("plain", 1, 1);
      pthread_t thread;
      pthread_create(&thread, nullptr, work, nullptr);
      pthread_join(thread, nullptr);
      printf("launches %d\\n", launches);
    }"""
    assert profiled(workspace, build("program", code, "-Wl,--no-as-needed", "-ltorch_kernels")) == {
        "launches": 200
    }


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs the toolkit's headers")
def test_fork_handlers_can_use_nvtx_and_wait_for_threads_that_do(workspace, build):
    code = """
    #include <nvtx3/nvToolsExt.h>
    pthread_t thread;
    int main() {
      const auto in_child = [] { alarm(5), nvtxRangePushA("child"); };
      pthread_atfork([] { pthread_join(thread, nullptr); }, nullptr, in_child);
      cuInit(0);
      nvtxDomainRegisterStringA(nullptr, "name");
      nvtxRangePushA("parent");
      const auto work = [](void*) -> void* {
        usleep(100000);
        return nvtxDomainRegisterStringA(nullptr, "other"), nvtxRangePushA("late"), nullptr;
      };
      pthread_create(&thread, nullptr, work, nullptr);
      if (fork() == 0) _exit(nvtxRangePushA("depth"));
      int status = 0;
      wait(&status);
      printf("depth %d\\n", WEXITSTATUS(status));
    }"""
    toolkit = Path(shutil.which("nvcc")).resolve().parents[1]
    assert profiled(workspace, build("program", code, f"-I{toolkit / 'include'}")) == {"depth": 2}
