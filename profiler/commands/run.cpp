#include <fmt/format.h>

#include <stdexcept>

#include "analysis/report_builder.hpp"
#include "commands/counting_runs.hpp"
#include "commands/options.hpp"
#include "flopstat/profile_folder.hpp"
#include "flopstat/settings.hpp"
#include "peaks/peak_source.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usage =
    "usage: flopstat [run] [OPTION...] [--] COMMAND...   profile a CUDA program\n"
    "       flopstat report DIR [OPTION...]              report a stored profile\n"
    "       flopstat peak [OPTION...]                    measure this machine's GPUs\n"
    "       flopstat validate [OPTION...]                check flopstat's own counts\n\n"
    "The report goes to stderr, and flopstat ends with COMMAND's status. For example:\n"
    "  flopstat ./app\n"
    "  flopstat -o baseline --budget 30 python train.py\n";

po::options_description run_options() {
  po::options_description options("options of run");
  auto add = options.add_options();
  add("output,o", text_value("DIR"), "the profile's folder (default: flopstat-PID)");
  add("force", "replace a profile that is already there");
  add("count", text_value("MODE"),
      "sample (default); exact, which runs COMMAND several times; or off for times alone");
  add("instructions", text_value("WHICH"),
      "fp, or all to add integer and special-function ones (default: all with --count exact, else fp)");
  add("budget", text_value("LIMIT"),
      "most time to spend counting: seconds, a share of the run, or both (default: 10+1%)");
  add("replay", text_value("WHEN"), "replay first launches: auto (default), always or never");
  add("kernel", text_value("REGEX"), "only kernels whose name matches");
  add("skip-kernel", text_value("REGEX"), "leave out kernels whose name matches");
  add("launch-skip", text_value("N"), "leave out the first N launches");
  add("devices", text_value("N[,N...]"), "only these GPUs");
  add("profile-from-start", text_value("on|off"), "off: only between cudaProfilerStart and cudaProfilerStop");
  add_view_options(options);
  options.add_options()("version", "show the version");
  return options;
}

// An option overrides its variable. Either is checked here, before the program starts.
template <class Parse>
void pass_setting(const CommandLine& line, const std::string& option, const char* variable,
                  const Parse& parse, Variables& variables) {
  const std::string value = line.has(option) ? line.text(option) : std::string(environment(variable));
  if (value.empty() && !line.has(option)) return;
  try {
    parse(value);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(
        fmt::format("{}: {}", line.has(option) ? "--" + option : variable, error.what()));
  }
  variables[variable] = value;
}

fs::path claim_output(const CommandLine& line, const std::string& job) {
  fs::path folder = line.has("output") ? line.text("output") : std::string(environment(variable::output));
  if (folder.empty() && line.has("output"))
    throw std::invalid_argument("--output: the folder's name is empty");
  if (folder.empty()) folder = default_folder();
  if (!claim_folder(folder, job, line.has("force") || environment(variable::force) == "1")) {
    throw std::runtime_error(
        folder.string() + " holds another job's profile; choose another folder, or replace it with --force");
  }
  return folder;
}

void report_on(const fs::path& folder, const View& view) {
  Job job = load_job(folder);
  job.given = view.given;
  attach_peaks(job);
  print(stderr, '\n' + report_as_text(make_report(job, view.grouping), view.text));
}

void withdraw(const fs::path& folder, bool created) {
  fs::remove(folder / job_file);
  if (created && fs::is_empty(folder)) fs::remove(folder);
  print_error("nothing to report: the command did not start CUDA, or it cleared CUDA_INJECTION64_PATH");
}

}  // namespace

int run_command(const Arguments& arguments) {
  po::options_description options = run_options();
  const std::optional<CommandLine> line =
      parse_command_line(arguments, usage, options, Operands::end_the_options);
  if (!line) return 0;
  if (line->has("version")) {
    print(stdout, "flopstat " FLOPSTAT_VERSION "\n");
    return 0;
  }
  const View view = view_from(*line, stderr);
  Variables variables;
  pass_setting(*line, "count", variable::count, parse_count_mode, variables);
  pass_setting(*line, "instructions", variable::instructions, parse_instructions, variables);
  pass_setting(*line, "budget", variable::budget, parse_budget, variables);
  pass_setting(*line, "replay", variable::replay, parse_replay_mode, variables);
  pass_setting(*line, "kernel", variable::kernel, parse_pattern, variables);
  pass_setting(*line, "skip-kernel", variable::skip_kernel, parse_pattern, variables);
  pass_setting(*line, "launch-skip", variable::launch_skip, parse_launches, variables);
  pass_setting(*line, "devices", variable::devices, parse_devices, variables);
  pass_setting(*line, "profile-from-start", variable::from_start, parse_on_off, variables);
  const Arguments& command = line->operands;
  if (command.empty()) throw std::invalid_argument("no command to profile; see flopstat --help");

  // Everything that can be refused comes before --force removes anything.
  const fs::path program = find_program(command.front());
  variables[variable::injection] = injection_library();
  const std::string job = variables[variable::job] = new_job_id();
  const bool own_folder = !line->has("output") && environment(variable::output).empty();
  const fs::path folder = claim_output(*line, job);
  variables[variable::output] = fs::absolute(folder);

  std::optional<CountingRunner> counting;
  if (const auto count = variables.find(variable::count);
      count != variables.end() && parse_count_mode(count->second) == CountMode::exact) {
    variables.try_emplace(variable::instructions, "all");
    variables[variable::plan] = "";
    counting.emplace(program, command, variables);
  }

  Ending ending = run_child(program, command, variables);
  try {
    if (process_files(folder).empty()) {
      withdraw(folder, own_folder);
    } else {
      store_ending(folder, job, command, ending);
      if (counting) {
        const CountingRunner::Outcome outcome = counting->run(folder, ending);
        store_ending(folder, job, command, ending, outcome.seconds);
        ending = outcome.interruption.value_or(ending);
      }
      report_on(folder, view);
    }
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  return end_like(ending);
}

}  // namespace flopstat
