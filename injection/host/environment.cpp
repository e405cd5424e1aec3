#include "host/environment.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "common/profile_folder.hpp"
#include "common/secrets.hpp"
#include "host/manners.hpp"

namespace flopstat {
namespace {

template <class T>
void read_setting(const char* name, T (*parse)(std::string_view), T& value) {
  const std::string_view text = environment(name);
  if (text.empty()) return;
  try {
    value = parse(text);
  } catch (const std::invalid_argument& error) {
    warn(std::string(name) + ": " + error.what() + "; using the default");
  }
}

void prepare_exact(Settings& settings) {
  if (environment(variable::job).empty()) {
    warn("FLOPSTAT_COUNT=exact needs flopstat run, which runs the command several times; sampling instead");
    settings.count = CountMode::sample;
    return;
  }
  const std::string plan(environment(variable::plan));
  if (plan.empty()) return;
  try {
    settings.plan = load_plan(plan);
    settings.budget.seconds = 1e9;  // no time of this run is reported
  } catch (const std::exception&) {
    warn("cannot read " + plan +
         ", so this process counts nothing; every host must see the profile's folder");
    settings.count = CountMode::off;
  }
}

}  // namespace

Settings settings_from_environment() {
  Settings settings;
  read_setting(variable::count, parse_count_mode, settings.count);
  read_setting(variable::counters, parse_counters, settings.counters);
  read_setting(variable::probes, parse_probes, settings.probes);
  read_setting(variable::trace, parse_trace, settings.traces_all);
  read_setting(variable::stacks, parse_on_off, settings.stacks);
  read_setting(variable::instructions, parse_instructions, settings.instructions);
  read_setting(variable::replay, parse_replay_mode, settings.replay);
  read_setting(variable::budget, parse_budget, settings.budget);
  read_setting(variable::never_waits, parse_pattern, settings.never_waits);
  Filters& filters = settings.filters;
  read_setting(variable::kernel, parse_pattern, filters.kernel);
  read_setting(variable::skip_kernel, parse_pattern, filters.skip_kernel);
  read_setting(variable::range, parse_pattern, filters.range);
  read_setting(variable::launch_skip, parse_launches, filters.launch_skip);
  read_setting(variable::devices, parse_devices, filters.devices);
  read_setting(variable::from_start, parse_on_off, filters.from_start);
  if (settings.count == CountMode::exact && settings.counters) prepare_exact(settings);
  return settings;
}

bool force_from_environment() {
  bool force = false;
  read_setting(variable::force, parse_on_off, force);
  return force;
}

OutputName output_from_environment() {
  OutputName name;
  read_setting(variable::output, parse_output, name);
  return name;
}

// setenv could free the list under another thread's getenv, so the old one is left as it is.
void offer_library_to_nvtx() {
  if (std::getenv(variable::nvtx_injection) != nullptr || environ == nullptr) return;
  static auto* const entry =
      new std::string(std::string(variable::nvtx_injection) + "=" + this_library().string());
  static auto* const list = new std::vector<char*>;
  for (char* const* each = environ; *each != nullptr; ++each) list->push_back(*each);
  list->insert(list->end(), {entry->data(), nullptr});
  std::atomic_ref(environ).store(list->data());
}

std::filesystem::path this_library() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&this_library), &library);
  return std::filesystem::weakly_canonical(std::filesystem::absolute(library.dli_fname));
}

ProcessRecord describe_this_process(const std::string& job, const Placement& placement) {
  ProcessRecord process;
  process.version = FLOPSTAT_VERSION;
  process.job = job;
  process.host = host_name();
  process.pid = getpid();
  process.rank = placement.rank;
  process.ranks = placement.ranks;
  process.started =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  std::ifstream command_line("/proc/self/cmdline");
  for (std::string word; std::getline(command_line, word, '\0');) process.command.push_back(word);
  process.command = without_secrets(process.command);
  return process;
}

}  // namespace flopstat
