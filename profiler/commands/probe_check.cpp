#include "commands/probe_check.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <set>

#include "analysis/report_builder.hpp"
#include "commands/reference_program.hpp"
#include "common/gpu_monitor.hpp"
#include "common/probe_check.hpp"
#include "common/profile_folder.hpp"
#include "common/settings.hpp"
#include "probe_cases.hpp"

namespace flopstat {
namespace {

constexpr int outputs_differ = 3;

// Empty if the counts are right.
std::string mismatch(const kernels::ProbeCase& expected, const Report& report) {
  const auto row = std::ranges::find(report.rows, expected.symbol, &Row::symbol);
  if (row == report.rows.end() || row->figures.launches_from_probes != 1)
    throw std::runtime_error(fmt::format("{} was not probed", expected.symbol));
  for (const Counter counter : all_of<Counter>) {
    const double counted = row->figures.counts[counter];
    if (group_of(counter) != Group::memory && counter != Counter::integer &&
        counted != expected.counts[counter]) {
      return fmt::format("{} counted {:.0f} {}, and not {:.0f}", expected.symbol, counted, name(counter),
                         expected.counts[counter]);
    }
  }
  return {};
}

std::string run_check(int capability) {
  const RemovedAtEnd folder(make_scratch_folder());
  Variables variables = own_program_variables(folder.path());
  variables[variable::counters] = "off";
  variables[variable::probes] = "on";
  variables[variable::probe_check] = probe_check_key(capability);
  variables[variable::from_start] = "off";
  const Ending ending =
      run_self({"flopstat", "doctor", std::string(as_probed_program), std::to_string(capability)}, variables);
  if (ending.exit_status == outputs_differ) return "a probed kernel failed, or gave another output";
  if (ending.signal == SIGALRM) return "its kernels did not end";
  if (ending.exit_status != 0) throw std::runtime_error("the self-check's program failed");
  const Report report = make_report(load_job(folder.path()), Grouping::kernel);
  for (const kernels::ProbeCase& each : kernels::probe_cases(capability)) {
    if (std::string found = mismatch(each, report); !found.empty()) return found;
  }
  return {};
}

}  // namespace

int be_the_probed_program(int capability) try {
  constexpr unsigned most_seconds = 60;
  alarm(most_seconds);
  setenv(variable::injection, injection_library().c_str(), 1);
  const std::vector<kernels::Gpu> gpus = kernels::list_gpus();
  const auto gpu = std::ranges::find(gpus, capability, &kernels::Gpu::compute_capability);
  if (gpu == gpus.end()) return EXIT_FAILURE;
  kernels::use_gpu(*gpu);
  return kernels::run_probe_cases().empty() ? EXIT_SUCCESS : outputs_differ;
} catch (const std::runtime_error&) {
  return EXIT_FAILURE;  // a GPU that is hidden or full is no news for the user's program to begin with
}

Finding check_probes(int capability) {
  const std::string problem = run_check(capability);
  store_probe_check(probe_check_key(capability), problem.empty());
  if (!problem.empty()) return {"probes", false, "They stay off with this driver: " + problem + "."};
  return {"probes", true,
          fmt::format("{} kernels gave the same outputs and exact counts",
                      kernels::probe_cases(capability).size())};
}

void ensure_probe_check(Variables& variables) {
  const std::string setting(variables.contains(variable::probes) ? variables[variable::probes]
                                                                 : environment(variable::probes));
  const auto is_due = [&](int capability) {
    if (!wants_probes(capability, setting)) return false;
    const std::string key = probe_check_key(capability);
    return !key.empty() && stored_probe_check(key) == ProbeCheck::not_run;
  };
  // Starting NVML takes longer than looking in the cache.
  if (std::ranges::none_of(probed_capabilities, is_due)) return;
  std::set<int> present;
  for (const std::string& uuid : GpuMonitor::uuids())
    present.insert(GpuMonitor(uuid).compute_capability().value_or(0));
  for (const int capability : present) {
    try {
      if (is_due(capability) && check_probes(capability).ok)
        variables[variable::probe_check] += probe_check_key(capability) + " ";
    } catch (const std::runtime_error&) {
      continue;  // the library then says that the check is missing, if that matters
    }
  }
}

}  // namespace flopstat
