"""A fork must not hang, whatever other threads and other fork handlers do."""

import shutil
from pathlib import Path

import pytest
from c_programs import build, profiled

# A lookup makes flopstat walk the libraries only for one that it has not done, and it never does its own.
WALKING = """
void* look_up_puts() {
  static void* const library = dlopen("libflopstat_inject.so", RTLD_NOW | RTLD_NOLOAD);
  return library != nullptr ? dlsym(library, "puts") : nullptr;
}
"""


def test_a_child_can_load_whatever_other_threads_were_doing_at_the_fork(workspace):
    build(workspace, "plugin.so", "", "-shared", "-fPIC")
    code = """
    void* stay_busy(void*) {
      while (true) gemm(look_up_puts());
    }
    int main() {
      cuInit(0);
      look_up_puts();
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
    assert profiled(workspace, build(workspace, "program", WALKING + code)) == {"loaded": 300}


def test_fork_handlers_can_look_up_symbols_as_llvms_openmp_does(workspace):
    code = """
    int found = 0;
    void look_up() { found += look_up_puts() != nullptr; }
    int main() {
      pthread_atfork(look_up, look_up, [] { alarm(5), look_up(); });
      cuInit(0);
      look_up_puts();
      if (fork() == 0) _exit(found);
      int status = 0;
      wait(&status);
      printf("parent %d\\nchild %d\\n", found, WEXITSTATUS(status));
    }"""
    assert profiled(workspace, build(workspace, "program", WALKING + code)) == {"parent": 2, "child": 2}


def test_a_fork_handler_can_wait_for_a_thread_that_looks_up_a_symbol(workspace):
    code = """
    pthread_t thread;
    int ends[2];
    void* found = nullptr;
    void* look_up(void*) {
      char byte;
      return read(ends[0], &byte, 1) == 1 ? look_up_puts() : nullptr;
    }
    int main() {
      pthread_atfork([] { write(ends[1], "", 1), pthread_join(thread, &found); }, nullptr, nullptr);
      cuInit(0);
      look_up_puts();
      pipe(ends);
      pthread_create(&thread, nullptr, look_up, nullptr);
      if (fork() == 0) _exit(0);
      printf("found %d\\n", found != nullptr);
    }"""
    assert profiled(workspace, build(workspace, "program", WALKING + code)) == {"found": 1}


@pytest.fixture
def nvtx_headers():
    if shutil.which("nvcc") is None:
        pytest.skip("needs the toolkit's headers")
    return f"-I{Path(shutil.which('nvcc')).resolve().parents[1] / 'include'}"


def test_fork_handlers_can_use_nvtx_and_wait_for_threads_that_do(workspace, nvtx_headers):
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
    assert profiled(workspace, build(workspace, "program", code, nvtx_headers)) == {"depth": 2}


def test_a_child_can_use_nvtx_whatever_other_threads_were_doing_at_the_fork(workspace, nvtx_headers):
    code = """
    #include <nvtx3/nvToolsExt.h>
    void use_nvtx() { nvtxDomainRegisterStringA(nullptr, "name"), nvtxRangePushA("range"), nvtxRangePop(); }
    void* stay_busy(void*) {
      while (true) use_nvtx();
    }
    int main() {
      pthread_atfork(nullptr, nullptr, [] { alarm(5), use_nvtx(); });
      cuInit(0);
      use_nvtx();
      pthread_t thread;
      pthread_create(&thread, nullptr, stay_busy, nullptr);
      int ended = 0;
      for (int status = 0; ended < 100 && status == 0; ended += status == 0) {
        if (fork() == 0) _exit(0);
        wait(&status);
      }
      printf("ended %d\\n", ended);
      fflush(stdout);
      _exit(0);
    }"""
    assert profiled(workspace, build(workspace, "program", code, nvtx_headers)) == {"ended": 100}
