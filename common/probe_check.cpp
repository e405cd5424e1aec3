#include "common/probe_check.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <fstream>

#include "common/settings.hpp"
#include "common/typed_text.hpp"

namespace flopstat {

namespace fs = std::filesystem;

bool wants_probes(int capability, std::string_view setting) {
  constexpr int hopper = 90;
  if (setting.empty() || folded(setting) == "auto") return capability == hopper;
  return parse_probes(setting) && std::ranges::count(probed_capabilities, capability) > 0;
}

std::optional<fs::path> cache_folder() {
  fs::path folder = environment("XDG_CACHE_HOME");
  if (folder.empty() && !environment("HOME").empty()) folder = fs::path(environment("HOME")) / ".cache";
  return folder.empty() ? std::nullopt : std::optional(folder / "flopstat");
}

// The driver's file tells its version without starting CUDA. Under WSL only its size does.
std::string probe_check_key(int capability) {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  link_map* loaded = nullptr;
  if (driver == nullptr || dlinfo(driver, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) return {};
  std::error_code error;
  const fs::path file = fs::canonical(loaded->l_name, error);
  return "probes-" FLOPSTAT_VERSION "-sm_" + std::to_string(capability) + "-" + file.filename().string() +
         "-" + std::to_string(fs::file_size(file, error));
}

ProbeCheck stored_probe_check(const std::string& key) {
  if (key.empty()) return ProbeCheck::not_run;
  const std::string passed = " " + std::string(environment(variable::probe_check)) + " ";
  if (passed.find(" " + key + " ") != std::string::npos) return ProbeCheck::passed;
  std::string result;
  if (const std::optional<fs::path> folder = cache_folder()) std::ifstream(*folder / key) >> result;
  if (result == "passed") return ProbeCheck::passed;
  return result == "failed" ? ProbeCheck::failed : ProbeCheck::not_run;
}

std::map<int, ProbeCheck> stored_probe_checks() {
  std::map<int, ProbeCheck> checks;
  for (const int capability : probed_capabilities) {
    if (wants_probes(capability, environment(variable::probes)))
      checks[capability] = stored_probe_check(probe_check_key(capability));
  }
  return checks;
}

void store_probe_check(const std::string& key, bool passed) {
  const std::optional<fs::path> folder = cache_folder();
  if (!folder) return;
  std::error_code ignored;
  fs::create_directories(*folder, ignored);
  std::ofstream(*folder / key) << (passed ? "passed\n" : "failed\n");
}

}  // namespace flopstat
