"""Standing in for a library's functions must not disturb a program that uses the loader in odd ways."""

from c_programs import build, profiled


def test_a_program_at_a_fixed_address_can_keep_a_pointer_to_dlsym(workspace):
    code = """
    void* (*volatile look_up)(void*, const char*);
    int main() {
      look_up = dlsym;
      cuInit(0);
      printf("found %d\\n", dlsym(RTLD_DEFAULT, "puts") && look_up(RTLD_DEFAULT, "cublasSgemm_v2"));
    }"""
    assert profiled(workspace, build(workspace, "program", code, "-fno-pie", "-no-pie")) == {"found": 1}


def test_a_constructor_can_wait_for_a_thread_that_calls_a_library(workspace):
    plugin = """
    extern "C" void* work(void*);
    [[gnu::constructor]] static void warm_up() {
      pthread_t thread;
      pthread_create(&thread, nullptr, work, nullptr);
      pthread_join(thread, nullptr);
    }"""
    build(workspace, "plugin.so", plugin, "-shared", "-fPIC")
    code = """
    extern "C" void* work(void*) { return gemm(); }
    int main() {
      cuInit(0);
      gemm();
      printf("loaded %d\\n", dlopen("./plugin.so", RTLD_NOW) != nullptr);
    }"""
    assert profiled(workspace, build(workspace, "program", code, "-rdynamic")) == {"loaded": 1}


def test_a_call_keeps_the_loaders_error(workspace):
    build(workspace, "plugin.so", "void use() { gemm(); }", "-shared", "-fPIC")
    code = """
    int main() {
      cuInit(0);
      dlopen("./plugin.so", RTLD_NOW);
      dlopen("./absent.so", RTLD_NOW);
      gemm();
      printf("error %d\\n", dlerror() != nullptr);
    }"""
    assert profiled(workspace, build(workspace, "program", code)) == {"error": 1}


def test_a_library_in_the_place_of_a_closed_one_is_followed_at_once(workspace):
    for name in ("first.so", "other.so"):
        build(
            workspace,
            name,
            'extern "C" void* routine() { return (void*)cublasSgemm_v2; }',
            "-shared",
            "-fPIC",
        )
    code = """
    void* routine_of(const char* name) {
      void* library = dlopen(name, RTLD_NOW);
      void* routine = ((void* (*)())dlsym(library, "routine"))();
      dlclose(library);
      return routine;
    }
    int main() {
      cuInit(0);
      void* stand_in = dlsym(RTLD_DEFAULT, "cublasSgemm_v2");
      const bool first = routine_of("./first.so") == stand_in;
      printf("followed %d\\n", first + (routine_of("./other.so") == stand_in));
    }"""
    assert profiled(workspace, build(workspace, "program", code)) == {"followed": 2}
