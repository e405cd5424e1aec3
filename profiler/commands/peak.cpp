#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "commands/case_options.hpp"
#include "peaks/peak_cache.hpp"
#include "peaks/peaks_file.hpp"
#include "peaks/suite.hpp"
#include "reporters/text/peaks.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

double sustained_seconds(const CommandLine& line) {
  const std::string expected = "seconds from 0 to 3600";
  const auto seconds = parse_number<double>("sustain", line.text("sustain"), expected);
  if (seconds >= 0 && seconds <= 3600) return seconds;
  throw std::invalid_argument("--sustain: expected " + expected + ", not '" + line.text("sustain") + "'");
}

fs::path file_to_stream(const CommandLine& line) {
  if (!line.has("file")) return {};
  fs::path file = line.text("file");
  if (access(file.c_str(), R_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "--file: cannot read '" + file.string() + "'");
  }
  if (!fs::is_regular_file(file))
    throw std::invalid_argument("--file: '" + file.string() + "' is not a plain file");
  if (fs::is_empty(file)) throw std::invalid_argument("--file: '" + file.string() + "' is empty");
  return file;
}

// A GPU's peers are the others that were chosen or, if it is the only one, the others in the machine.
std::vector<Setup> setups_for(const std::vector<kernels::Gpu>& gpus, const fs::path& file) {
  std::vector<kernels::Gpu> ring = gpus.size() > 1 ? gpus : kernels::list_gpus();
  std::vector<Setup> setups;
  for (const kernels::Gpu& gpu : gpus) {
    std::ranges::rotate(ring, std::ranges::find(ring, gpu.ordinal, &kernels::Gpu::ordinal));
    setups.push_back({gpu, gpus, {ring.begin() + 1, ring.end()}, file, GpuMonitor(gpu.uuid)});
  }
  return setups;
}

std::vector<DevicePeaks> measure_all(const Cases& cases, std::span<const Setup> setups, double seconds) {
  ProgressLine progress;
  const auto show = [&](std::size_t done, const Case& next) { progress.show(done, cases.size(), next.name); };
  std::vector<DevicePeaks> devices = run_cases(cases, setups, seconds, show);
  const std::vector<DevicePeaks> probed = run_cases({&sharing_probe()}, setups, 0);
  for (std::size_t index = 0; index < devices.size(); ++index) {
    devices[index].shared |= probed[index].shared;
    // First, since its clock says whether the cached peaks still hold.
    if (!devices[index].shared) cache_peaks(probed[index], setups[index].gpu);
    cache_peaks(devices[index], setups[index].gpu);
    fill_in_peaks(devices[index]);
  }
  return devices;
}

bool any_failed(const DevicePeaks& device) {
  return std::ranges::any_of(device.peaks,
                             [](const auto& entry) { return entry.second.status == PeakStatus::failed; });
}

}  // namespace

Syntax peak_syntax() {
  Syntax syntax{
      "usage: flopstat peak [OPTION...] [CASE...]\n\n"
      "Measures what each GPU can do, and caches it for later reports. For example:\n"
      "  flopstat peak\n"
      "  flopstat peak --device 1 tensor 'dram_*'\n"};
  add_case_options(syntax.options);
  auto add = syntax.options.add_options();
  add("device", text_value("N[,N...]"), "the GPUs to measure at once (default: all)");
  add("sustain", text_value("SECONDS")->default_value("0.75"), "each sustained run's length; 0 for none");
  add("file", text_value("PATH"), "a file to stream to the GPU; it is only read");
  return syntax;
}

int peak_command(const Arguments& arguments) {
  const std::optional<CommandLine> line = parse_command_line(arguments, peak_syntax(), Operands::anywhere);
  if (!line) return 0;
  const bool json = line->choice("format") == "json";
  const double seconds = sustained_seconds(*line);
  const fs::path file = file_to_stream(*line);
  const std::optional<Cases> cases = chosen_cases(*line, peak_cases());
  if (!cases) return 0;

  const std::vector<DevicePeaks> devices = measure_all(*cases, setups_for(chosen_gpus(*line), file), seconds);
  print(stdout, json ? peaks_as_json(devices) : peaks_as_text(devices));
  return std::ranges::any_of(devices, any_failed) ? 1 : 0;
}

}  // namespace flopstat
