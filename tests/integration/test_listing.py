"""threadpoolctl lists the libraries from Python, so it holds the loader's lock while it waits for the GIL."""

import pytest
from c_programs import build, profiled
from python_scripts import WITH_TORCH, Script, launches_by

LISTING = """
#include <link.h>
#include <semaphore.h>
#include "kernels.hpp"
pthread_mutex_t gil = PTHREAD_MUTEX_INITIALIZER;
sem_t has_begun;
pthread_t lister;
int visit(dl_phdr_info*, size_t, void*) {
  return sem_post(&has_begun), pthread_mutex_lock(&gil), pthread_mutex_unlock(&gil), 1;
}
void begin_listing() {
  sem_init(&has_begun, 0, 0);
  pthread_mutex_lock(&gil);
  pthread_create(&lister, nullptr, [](void*) -> void* { return dl_iterate_phdr(visit, 0), nullptr; }, 0);
  sem_wait(&has_begun);
}
void end_listing() { pthread_mutex_unlock(&gil), pthread_join(lister, nullptr); }
"""


def program(workspace, code):
    return build(workspace, "program", LISTING + code, "-ltorch_kernels")


@pytest.mark.parametrize(
    "action",
    ['dlsym(libc, "puts"), dlsym(RTLD_DEFAULT, "puts")', "fork() == 0 ? _exit(0) : void()"],
    ids=["dlsym", "fork"],
)
def test_the_gils_holder_can_go_on(workspace, action):
    code = f"""
    int main() {{
      cuInit(0);
      void* libc = dlopen("libc.so.6", RTLD_NOW);
      begin_listing();
      usleep(500000);
      {action};
      end_listing();
      puts("ended 1");
    }}"""
    assert profiled(workspace, program(workspace, code)) == {"ended": 1}


def test_it_can_look_into_a_new_library_which_is_followed_afterwards(workspace):
    plugin = 'extern "C" void* routine() { return (void*)cublasSgemm_v2; }'
    build(workspace, "plugin.so", plugin, "-shared", "-fPIC")
    code = """
    int main() {
      cuInit(0);
      void* plugin = dlopen("./plugin.so", RTLD_NOW);
      begin_listing();
      printf("found %d\\n", dlsym(plugin, "routine") != nullptr);
      end_listing();
      void* routine = ((void* (*)())dlsym(plugin, "routine"))();
      printf("followed %d\\n", routine == dlsym(RTLD_DEFAULT, "cublasSgemm_v2"));
    }"""
    assert profiled(workspace, program(workspace, code)) == {"found": 1, "followed": 1}


def test_it_can_launch_and_later_launches_have_their_callers(workspace):
    code = """
    void step() { launch_kernel("plain", 10, 5); }
    int main() {
      launch_kernel("other", 10, 0);
      begin_listing();
      for (int launch = 0; launch < 5100; ++launch) {
        if (launch == 5000) end_listing();
        step();
      }
    }"""
    workspace.profile(program(workspace, code), options=["--counters", "off", "--trace", "all"], timeout=30)
    assert launches_by(workspace, "line") == {"(unknown)": 5000, "main": 1, "step": 100}


def test_a_kernel_that_may_be_a_math_librarys_is_not_probed(workspace, self_check):
    code = """
    int main(int count, char**) {
      launch_kernel("other", 10, 0);
      if (count > 1) begin_listing();
      for (int launch = 0; launch < 100; ++launch) launch_kernel("steady", 1000, 5);
      if (count > 1) end_listing();
    }"""
    command, log = program(workspace, code), workspace.folder / "ran"
    for arguments in ([], ["listing"]):
        log.write_text("")
        workspace.profile(
            command, *arguments, options=["--counters", "off"], env={"FAKE_LOG": log}, timeout=30
        )
        assert ("steady_flopstat_probed" in log.read_text()) == (not arguments)


def test_a_failure_can_be_caught_meanwhile(workspace):
    """The unwinder of the packages lists the libraries for each exception."""
    code = """
    int main() {
      cuInit(0);
      begin_listing();
      for (int launch = 0; launch < 100; ++launch) launch_kernel("plain", 1000, 5);
      end_listing();
    }"""
    failing = {"FAKE_FAIL": "cuptiRangeProfilerStart"}
    run = workspace.profile(program(workspace, code), options=["--probes", "off"], env=failing, timeout=30)
    assert "fake: failed cuptiRangeProfilerStart" in run.stderr


@pytest.mark.parametrize("python", WITH_TORCH.values(), ids=WITH_TORCH)
def test_pytorch_can_launch_and_later_launches_have_their_ops(workspace, python):
    text = """
        import ctypes, threading
        import torch
        import fake_gpu

        has_begun, may_end = threading.Event(), threading.Event()

        @ctypes.CFUNCTYPE(ctypes.c_int)
        def visit():
            has_begun.set()
            return may_end.wait()

        x = torch.ones(8, 8)
        x @ x
        lister = threading.Thread(target=ctypes.CDLL(None).dl_iterate_phdr, args=(visit, None))
        lister.start()
        has_begun.wait()
        for step in range(10):
            if step == 3:
                may_end.set()
                lister.join()
            x @ x
        """
    Script(workspace, text).profile(python, timeout=60)
    # Work with no op is shown by its kernel's name.
    assert launches_by(workspace, "op") == {"aten::fill_": 1, "other": 3, "aten::mm": 8}
