// NVML comes with the driver, and its header with only some toolkits.
#pragma once

#include <dlfcn.h>

namespace flopstat {

// Null if it is missing.
inline void* nvml_library() {
  static void* const handle = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  return handle;
}

template <class... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
  if (nvml_library() == nullptr) return false;
  auto* const function = reinterpret_cast<int (*)(Arguments...)>(dlsym(nvml_library(), name));
  return function != nullptr && function(arguments...) == 0;
}

}  // namespace flopstat
