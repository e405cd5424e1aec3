// A user of cuBLAS that the program loads after CUDA has started.
#include <dlfcn.h>
#include <unistd.h>

#include "cublas.hpp"

extern "C" int plugin_sgemm(const int* handle, int m, int n, int k) {
  return cublasSgemm_v2(handle, 0, 0, m, n, k, nullptr, nullptr, m, nullptr, k, nullptr, nullptr, m);
}

extern "C" void plugin_exit() { _exit(0); }

// Both answers depend on who asks.
extern "C" int plugin_finds_its_own() {
  return dlsym(RTLD_DEFAULT, "plugin_sgemm") != nullptr && dlsym(RTLD_NEXT, "plugin_sgemm") == nullptr ? 1
                                                                                                       : 0;
}
