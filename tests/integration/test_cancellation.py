"""A thread is cancelled, and an exception passes, as without flopstat."""

import pytest
from c_programs import build, profiled


@pytest.mark.parametrize("ending", ["throw 1", "pthread_cancel(pthread_self()), pthread_testcancel()"])
def test_an_exception_or_a_cancellation_can_leave_a_library_call(workspace, ending):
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
    assert profiled(workspace, build(workspace, "program", code)) == {"left": 1}


def test_a_cancellation_waits_for_the_programs_own_cancellation_point(workspace):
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
    assert profiled(
        workspace, build(workspace, "program", code, "-Wl,--no-as-needed", "-ltorch_kernels")
    ) == {"launches": 200}
