#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "commands/case_options.hpp"
#include "commands/child_process.hpp"
#include "commands/cuda_watch.hpp"
#include "commands/probe_check.hpp"
#include "commands/reference_program.hpp"
#include "common/probe_check.hpp"
#include "reporters/words.hpp"
#include "validation/diagnosis.hpp"
#include "validation/references.hpp"

namespace flopstat {
namespace {

Finding check_library() {
  const std::filesystem::path library = injection_library();
  const std::string cause = why_not_loadable(library);
  if (cause.empty()) return {"library", true, library};
  return {"library", false, cause + ". Build flopstat on this machine."};
}

Finding check_driver() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (driver == nullptr) {
    return {
        "driver", false,
        "There is no libcuda.so.1. Install NVIDIA's driver; in Docker, start the container with --gpus all."};
  }
  int version = 0;
  if (auto* const get = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDriverGetVersion"))) get(&version);
  const std::string found = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
  constexpr int oldest = 12060;
  if (version >= oldest) return {"driver", true, found};
  return {"driver", false, found + " is too old. Counting needs the driver of CUDA 12.6 (560) or later."};
}

std::vector<Finding> count_a_kernel(const kernels::Gpu& gpu) {
  constexpr int runs = 4;
  const std::string name = "dependent_chain";
  const Reference reference = time_reference(*select(reference_cases(), {&name, 1}).front(), gpu);
  const Report report =
      profile_references({&reference, 1}, gpu, {.replay = "always", .runs = runs, .with_peaks = false});
  return diagnose(report, compare(reference, kernels_of(reference, report), runs));
}

class Examination {
 public:
  // A step that throws is a finding too. True if all was well.
  template <class Step>
  bool take(const std::string& subject, std::string_view remedy, const Step& step) {
    std::vector<Finding> findings;
    try {
      findings = {step()};
    } catch (const std::runtime_error& error) {
      findings = {{subject, false, fmt::format("{}. {}", error.what(), remedy)}};
    }
    for (const Finding& finding : findings) show(finding);
    const bool well = std::ranges::all_of(findings, &Finding::ok);
    passed_ &= well;
    return well;
  }

  static void show(const Finding& finding) {
    constexpr std::size_t room = 64;
    const std::string text = wrapped(printable(finding.text), room);
    std::string head = fmt::format("{:<5}{:<10}", finding.ok ? "ok" : "FIX", finding.subject);
    for (std::size_t start = 0; start < text.size(); head.assign(head.size(), ' ')) {
      start = text.find_first_not_of(' ', start);
      const std::size_t end = text.find('\n', start) + 1;
      print(stdout, head + text.substr(start, end - start));
      start = end;
    }
  }

  [[nodiscard]] bool passed() const { return passed_; }

 private:
  bool passed_ = true;
};

}  // namespace

Syntax doctor_syntax() {
  Syntax syntax{
      "usage: flopstat doctor [OPTION...]\n\n"
      "Checks the driver, CUPTI and permission by counting a real kernel on each GPU,\n"
      "checks probes, and says what to fix. It exits with 1 if anything is wrong.\n"
      "For example:\n"
      "  flopstat doctor\n"
      "  flopstat doctor --device 1\n"};
  syntax.options.add_options()("device", text_value("N[,N...]"), "the GPUs to check (default: all)")(
      "probes", text_value("auto|on|off"), "on: check probes on GPUs other than Hopper too (default: auto)");
  return syntax;
}

int doctor_command(const Arguments& arguments) {
  if (arguments.size() == 2 && arguments.front() == as_probed_program)
    return be_the_probed_program(std::stoi(arguments.back()));
  const std::optional<CommandLine> line = parse_command_line(arguments, doctor_syntax(), Operands::anywhere);
  if (!line) return 0;
  if (!line->operands.empty())
    throw std::invalid_argument("doctor takes no '" + line->operands.front() + "'");
  const std::string probes(line->has("probes") ? line->choice("probes") : environment(variable::probes));

  Examination examination;
  const bool has_library = examination.take("library", "", check_library);
  std::vector<kernels::Gpu> gpus;
  if (examination.take("driver", "", check_driver)) {
    examination.take("GPU", "See whether nvidia-smi lists one, and what CUDA_VISIBLE_DEVICES holds.", [&] {
      gpus = chosen_gpus(*line);
      return std::vector<Finding>();
    });
  }
  for (const kernels::Gpu& gpu : gpus) {
    Examination::show({fmt::format("GPU {}", gpu.ordinal), true,
                       fmt::format("{}, compute capability {}.{}", gpu.name, gpu.compute_capability / 10,
                                   gpu.compute_capability % 10)});
    if (!has_library) continue;
    examination.take("kernel",
                     "flopstat needs a Turing or later GPU that it was built for, with memory free.",
                     [&] { return count_a_kernel(gpu); });
  }
  for (const int capability : probed_capabilities) {
    if (has_library && wants_probes(capability, probes) &&
        std::ranges::count(gpus, capability, &kernels::Gpu::compute_capability) > 0)
      examination.take("probes", "Run it again with FLOPSTAT_LOG=FILE to see why.",
                       [&] { return check_probes(capability); });
  }
  return examination.passed() ? 0 : 1;
}

}  // namespace flopstat
