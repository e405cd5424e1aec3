#include "cuda/api.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>
#include <sstream>
#include <vector>

#include "common/settings.hpp"
#include "common/typed_text.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

std::string cupti_name(int major) { return "libcupti.so." + std::to_string(major); }

// The path of a library in this process whose name starts so; empty if there is none.
fs::path loaded(const std::string& name) {
  std::pair<const std::string&, fs::path> search{name, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t, void* data) {
        auto& [wanted, found] = *static_cast<decltype(search)*>(data);
        if (!fs::path(library->dlpi_name).filename().string().starts_with(wanted)) return 0;
        found = library->dlpi_name;
        return 1;
      },
      &search);
  return search.second;
}

// CUPTI may not be newer than the driver's major version, and an older one may only time. Among equals,
// the program's own copy comes first.
std::vector<fs::path> cupti_candidates(int driver_major) {
  if (const std::string_view chosen = environment(variable::cupti); !chosen.empty())
    return {with_home(chosen)};
  const fs::path programs_own = loaded("libcupti.so");
  // Any other copy would be given the program's nvperf libraries, and crash.
  if (!programs_own.empty() && !loaded("libnvperf_").empty()) return {programs_own};
  std::vector<fs::path> folders;
  std::istringstream listed{std::string(environment(variable::cupti_path))};
  for (std::string folder; std::getline(listed, folder, ':');) folders.emplace_back(with_home(folder));
  // A conda environment keeps CUPTI beside this library.
  folders.insert(folders.end(), {loaded("libflopstat_inject.so").parent_path(), "", FLOPSTAT_CUPTI_FOLDER});
  for (const fs::path toolkit : {environment("CUDA_HOME"), std::string_view("/usr/local/cuda")}) {
    if (toolkit.empty()) continue;
    folders.push_back(toolkit / "lib64");
    folders.push_back(toolkit / "extras/CUPTI/lib64");
  }
  std::vector<fs::path> candidates;
  constexpr int oldest_major = 12;
  for (int major = driver_major; major >= oldest_major; --major) {
    candidates.push_back(loaded(cupti_name(major)));
    for (const fs::path& folder : folders) candidates.push_back(folder / cupti_name(major));
  }
  candidates.push_back(programs_own);
  std::erase(candidates, fs::path());
  return candidates;
}

fs::path path_of(void* library) {
  link_map* map = nullptr;
  return dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

constexpr std::uint32_t cupti_12_4 = 22;
constexpr std::uint32_t first_cupti_13 = 130000;
constexpr std::uint32_t first_with_safe_tracing = 130001;

std::uint32_t version_of(void* cupti) {
  std::uint32_t version = 0;
  if (const auto get = reinterpret_cast<decltype(&cuptiGetVersion)>(dlsym(cupti, "cuptiGetVersion")))
    get(&version);
  return version;
}

// That of CUDA 12 is a serial number.
int major_of(std::uint32_t version) {
  return version < first_cupti_13 ? 12 : static_cast<int>(version / 10000);
}

// What a CUPTI can do with this driver, from worst to best.
enum class Ability : std::uint8_t { misses_calls, traces, counts_racily, counts };

Ability ability_of(void* cupti, int driver_major) {
  const std::uint32_t version = version_of(cupti);
  if (major_of(version) < driver_major || dlsym(cupti, "cuptiRangeProfilerEnable") == nullptr)
    return version < cupti_12_4 ? Ability::misses_calls : Ability::traces;
  return version == first_cupti_13 ? Ability::counts_racily : Ability::counts;
}

// The first of the ablest. None is loaded that its name shows to be no better.
void* open_best(const std::vector<fs::path>& candidates, int driver_major) {
  void* best = nullptr;
  Ability best_ability{};
  for (const fs::path& candidate : candidates) {
    const bool may_count = candidate.filename().string().starts_with(cupti_name(driver_major));
    if (best != nullptr && best_ability >= (may_count ? Ability::counts : Ability::traces)) continue;
    void* library = dlopen(candidate.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) continue;
    const Ability ability = ability_of(library, driver_major);
    if (best == nullptr || ability > best_ability) {
      std::swap(best, library);
      best_ability = ability;
    }
    if (library != nullptr) dlclose(library);
  }
  return best;
}

std::string how_to_get_cupti(int driver_major) {
  return "install one with pip install 'flopstat[cu" + std::to_string(driver_major) +
         "]' or the CUDA toolkit, or set FLOPSTAT_CUPTI to a " + cupti_name(driver_major);
}

void* open_beside(void* library, const char* name) {
  return dlopen((path_of(library).parent_path() / name).c_str(), RTLD_LAZY | RTLD_LOCAL);
}

void* open_cupti(int driver_major) {
  if (void* library = open_best(cupti_candidates(driver_major), driver_major)) return library;
  const std::string chosen(environment(variable::cupti));
  throw CudaError(chosen.empty() ? "found no libcupti that suits this driver (CUDA " +
                                       std::to_string(driver_major) + "); " + how_to_get_cupti(driver_major)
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
#define FLOPSTAT_WANT_FOR_READING(function) \
  bind(library, FLOPSTAT_QUOTE(function), api.function, api.missing_for_reading);
#define FLOPSTAT_WANT_FOR_PROBES(function) \
  bind(library, FLOPSTAT_QUOTE(function), api.function, api.missing_for_probes);
#define FLOPSTAT_TAKE(function) bind(library, FLOPSTAT_QUOTE(function), api.function, unneeded);

Api Api::load(bool for_counters) {
  Api api;
  std::string missing;
  std::string unneeded;
  void* library = api.driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw CudaError("cannot load libcuda.so.1");
  FLOPSTAT_DRIVER_FOR_TIMING(FLOPSTAT_REQUIRE)
  FLOPSTAT_DRIVER_FOR_READING(FLOPSTAT_WANT_FOR_READING)
  FLOPSTAT_DRIVER_FOR_EVENTS(FLOPSTAT_TAKE)
  api.missing_for_counting = api.missing_for_reading;
  FLOPSTAT_DRIVER_FOR_COUNTING(FLOPSTAT_WANT)
  api.missing_for_probes = api.missing_for_counting;
  FLOPSTAT_DRIVER_FOR_UNROLLING(FLOPSTAT_WANT)
  FLOPSTAT_DRIVER_FOR_REPLAY(FLOPSTAT_WANT)
  FLOPSTAT_DRIVER_FOR_PROBES(FLOPSTAT_WANT_FOR_PROBES)
  FLOPSTAT_DRIVER_FOR_GREEN_CONTEXTS(FLOPSTAT_TAKE)
  if (!missing.empty()) throw CudaError("the NVIDIA driver is too old: it lacks " + missing);

  int driver_version = 0;
  FLOPSTAT_CHECK(api, cuDriverGetVersion, &driver_version);
  api.driver_major = driver_version / 1000;
  library = api.cupti = open_cupti(api.driver_major);
  api.cupti_path = path_of(library);
  FLOPSTAT_CUPTI_FOR_TIMING(FLOPSTAT_REQUIRE)
  FLOPSTAT_CUPTI_FOR_COUNTING(FLOPSTAT_WANT)
  FLOPSTAT_CUPTI_FOR_PROBES(FLOPSTAT_WANT_FOR_PROBES)
  if (!missing.empty())
    throw CudaError("libcupti is too old: it lacks " + missing + "; set FLOPSTAT_CUPTI to a newer one");
  FLOPSTAT_CHECK(api, cuptiGetVersion, &api.cupti_version);
  // Only the counters need the rest, which takes 0.2 s and 210 MiB.
  if (!for_counters) return api;
  // CUPTI opens these two by name, and crashes on copies from another version.
  for (const char* name : {"libnvperf_host.so", "libnvperf_target.so"}) open_beside(library, name);
  library = open_beside(library, "libcheckpoint.so");
  if (library != nullptr) {
    FLOPSTAT_CHECKPOINTS(FLOPSTAT_TAKE)
  }
  return api;
}

bool Api::has_racy_tracing() const { return cupti_version < first_with_safe_tracing; }

std::string Api::why_no_counters() const {
  // Such a CUPTI gives no ranges, and no call fails.
  if (major_of(cupti_version) < driver_major)
    return cupti_path + " is too old for this driver; " + how_to_get_cupti(driver_major);
  if (missing_for_counting.empty()) return "";
  if (!missing_for_counting.starts_with("cupti"))
    return "the driver lacks " + missing_for_counting + "; counting needs that of CUDA 12.6";
  return cupti_path + " lacks " + missing_for_counting + "; counting needs CUPTI 12.6 Update 2, so " +
         how_to_get_cupti(driver_major);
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
