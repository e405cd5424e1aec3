#include "cupti/api.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <vector>

#include "flopstat/settings.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

std::string loaded_cupti() {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* found) {
        if (!fs::path(library->dlpi_name).filename().string().starts_with("libcupti.so")) return 0;
        *static_cast<std::string*>(found) = library->dlpi_name;
        return 1;
      },
      &path);
  return path;
}

// CUPTI may not be newer than the driver's major version, and a copy that the program has loaded comes first.
std::vector<fs::path> cupti_candidates(int driver_version) {
  if (const std::string_view chosen = environment(variable::cupti); !chosen.empty()) return {chosen};
  if (std::string loaded = loaded_cupti(); !loaded.empty()) return {std::move(loaded)};
  std::vector<fs::path> folders = {"", FLOPSTAT_CUPTI_FOLDER};
  for (const fs::path toolkit : {environment("CUDA_HOME"), std::string_view("/usr/local/cuda")}) {
    if (toolkit.empty()) continue;
    folders.push_back(toolkit / "lib64");
    folders.push_back(toolkit / "extras/CUPTI/lib64");
  }
  std::vector<fs::path> candidates;
  constexpr int oldest_major = 12;
  for (int major = driver_version / 1000; major >= oldest_major; --major) {
    for (const fs::path& folder : folders)
      candidates.push_back(folder / ("libcupti.so." + std::to_string(major)));
  }
  return candidates;
}

fs::path path_of(void* library) {
  link_map* map = nullptr;
  return dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

void* open_cupti(int driver_version) {
  for (const fs::path& candidate : cupti_candidates(driver_version)) {
    void* library = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) continue;
    // CUPTI opens these two by name, and crashes on copies from another version.
    for (const char* name : {"libnvperf_host.so", "libnvperf_target.so"})
      dlopen((path_of(library).parent_path() / name).c_str(), RTLD_LAZY | RTLD_LOCAL);
    return library;
  }
  const std::string chosen(environment(variable::cupti));
  throw CudaError(chosen.empty()
                      ? "found no libcupti that suits this driver (CUDA " +
                            std::to_string(driver_version / 1000) +
                            "); install the CUDA toolkit, or set FLOPSTAT_CUPTI to the library's path"
                      : "cannot load FLOPSTAT_CUPTI=" + chosen);
}

template <class Function>
void bind(void* library, const char* name, Function& function, std::string& first_missing) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function == nullptr && first_missing.empty()) first_missing = name;
}

}  // namespace

// cuda.h renames some functions to their _v2, so the name is expanded before it is quoted.
#define FLOPSTAT_QUOTE(function) #function
#define FLOPSTAT_REQUIRE(function) bind(library, FLOPSTAT_QUOTE(function), api.function, missing);
#define FLOPSTAT_WANT(function) \
  bind(library, FLOPSTAT_QUOTE(function), api.function, api.missing_for_counting);

Api Api::load() {
  Api api;
  std::string missing;
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw CudaError("cannot load libcuda.so.1");
  FLOPSTAT_DRIVER_FOR_TIMING(FLOPSTAT_REQUIRE)
  FLOPSTAT_DRIVER_FOR_COUNTING(FLOPSTAT_WANT)
  FLOPSTAT_DRIVER_FOR_UNROLLING(FLOPSTAT_WANT)
  if (!missing.empty()) throw CudaError("the NVIDIA driver is too old: it lacks " + missing);

  int driver_version = 0;
  FLOPSTAT_CHECK(api, cuDriverGetVersion, &driver_version);
  library = open_cupti(driver_version);
  api.cupti_path = path_of(library);
  FLOPSTAT_CUPTI_FOR_TIMING(FLOPSTAT_REQUIRE)
  FLOPSTAT_CUPTI_FOR_COUNTING(FLOPSTAT_WANT)
  if (!missing.empty())
    throw CudaError("libcupti is too old: it lacks " + missing + "; set FLOPSTAT_CUPTI to a newer one");
  return api;
}

std::string Api::error_name(CUresult result) const {
  const char* name = nullptr;
  const bool known = cuGetErrorName(result, &name) == CUDA_SUCCESS && name != nullptr;
  return known ? name : "CUDA error " + std::to_string(result);
}

void Api::check(CUresult result, const char* function) const {
  if (result != CUDA_SUCCESS) throw CudaError(std::string(function) + " gave " + error_name(result));
}

void Api::check(CUptiResult result, const char* function) const {
  if (result == CUPTI_SUCCESS) return;
  const char* name = nullptr;
  const bool known = cuptiGetResultString(result, &name) == CUPTI_SUCCESS && name != nullptr;
  std::string message = std::string(function) + " gave " + (known ? name : "error " + std::to_string(result));
  if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    message +=
        "; run as root (in Docker, with --cap-add SYS_ADMIN), or load the driver with "
        "NVreg_RestrictProfilingToAdminUsers=0";
  } else if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    message += "; another profiler is attached to this process, so run it without that one";
  } else if (result == CUPTI_ERROR_HARDWARE_BUSY) {
    throw CountersTaken(message);
  }
  throw CudaError(message);
}

}  // namespace flopstat
