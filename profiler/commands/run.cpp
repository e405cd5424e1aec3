#include <fmt/format.h>

#include <stdexcept>

#include "commands/completion.hpp"
#include "commands/counting_runs.hpp"
#include "commands/cuda_watch.hpp"
#include "commands/job_end.hpp"
#include "commands/live_status.hpp"
#include "commands/open_mpi.hpp"
#include "commands/outer_runs.hpp"
#include "commands/probe_check.hpp"
#include "commands/signal_relay.hpp"
#include "common/output_choice.hpp"
#include "common/profile_folder.hpp"
#include "common/settings.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view usage =
    "usage: flopstat [run] [OPTION...] [--] COMMAND...   profile a CUDA program\n"
    "       flopstat report DIR      report a stored profile\n"
    "       flopstat top DIR         follow a running one\n"
    "       flopstat export DIR      give its counters to Prometheus\n"
    "       flopstat diff OLD NEW    compare two stored profiles\n"
    "       flopstat inspect FILE    count the instructions in PTX or a binary\n"
    "       flopstat peak            measure this machine's GPUs\n"
    "       flopstat validate        check flopstat's own counts\n"
    "       flopstat doctor          check that this machine can count\n\n"
    "Each command has its own --help.\n"
    "The report goes to stderr, and flopstat ends with COMMAND's status. For example:\n"
    "  flopstat ./app\n"
    "  flopstat --live mpirun -n 4 ./app\n"
    "  flopstat -o baseline --budget 30 python train.py\n";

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

Variables settings_from(const CommandLine& line) {
  Variables variables;
  pass_setting(line, "count", variable::count, parse_count_mode, variables);
  pass_setting(line, "counters", variable::counters, parse_counters, variables);
  pass_setting(line, "probes", variable::probes, parse_probes, variables);
  pass_setting(line, "trace", variable::trace, parse_trace, variables);
  pass_setting(line, "stacks", variable::stacks, parse_on_off, variables);
  pass_setting(line, "instructions", variable::instructions, parse_instructions, variables);
  pass_setting(line, "budget", variable::budget, parse_budget, variables);
  pass_setting(line, "replay", variable::replay, parse_replay_mode, variables);
  pass_setting(line, "never-waits", variable::never_waits, parse_pattern, variables);
  pass_setting(line, "kernel", variable::kernel, parse_pattern, variables);
  pass_setting(line, "skip-kernel", variable::skip_kernel, parse_pattern, variables);
  pass_setting(line, "range", variable::range, parse_pattern, variables);
  pass_setting(line, "launch-skip", variable::launch_skip, parse_launches, variables);
  pass_setting(line, "devices", variable::devices, parse_devices, variables);
  pass_setting(line, "profile-from-start", variable::from_start, parse_on_off, variables);
  for (const char* name : {variable::cupti, variable::cupti_path, variable::log}) {
    if (!environment(name).empty()) variables[name] = environment(name);
  }
  return variables;
}

// NVTX loads one tool.
void offer_to_nvtx(const fs::path& library, Variables& variables) {
  const fs::path theirs = environment(variable::nvtx_injection);
  if (theirs.empty() || theirs.filename() == library.filename()) {
    variables[variable::nvtx_injection] = library;
  } else {
    print_error(fmt::format("{} names another tool, so ranges are not recorded; unset it to have them",
                            variable::nvtx_injection));
  }
}

OutputName output_name(const CommandLine& line) {
  if (!line.has("output") && is_output_inherited()) return {};
  if (line.has("output") && line.text("output").empty())
    throw std::invalid_argument("--output: the folder's name is empty");
  Variables checked;
  pass_setting(line, "output", variable::output, parse_output, checked);
  return parse_output(checked[variable::output]);
}

bool has_filters(const Variables& variables) {
  using namespace variable;
  return std::ranges::any_of(std::array{kernel, skip_kernel, range, launch_skip, devices, from_start},
                             [&](const char* filter) { return variables.contains(filter); });
}

// Checks probes if they will be used. True if the command must be run several times.
bool prepare_sources(Variables& variables) {
  const auto setting = [&](const char* name, auto parse, auto otherwise) {
    return variables.contains(name) ? parse(variables[name]) : otherwise;
  };
  const CountMode count = setting(variable::count, parse_count_mode, CountMode::sample);
  const bool with_probes = setting(variable::probes, parse_probes, true);
  if (count == CountMode::exact && setting(variable::counters, parse_counters, true)) {
    variables.try_emplace(variable::instructions, "all");
    return true;
  }
  if (count == CountMode::exact && !with_probes)
    throw std::invalid_argument("--count exact needs the counters or probes, and both are off");
  if (with_probes && (count == CountMode::sample || count == CountMode::exact)) ensure_probe_check(variables);
  return false;
}

// One rank speaks for the job.
std::optional<double> live_interval_from(const CommandLine& line) {
  const double seconds = interval_from(line);
  if (!line.has("live") && !line.values["interval"].defaulted())
    throw std::invalid_argument("--interval needs --live");
  return line.has("live") && placement_from_environment().rank <= 0 ? std::optional(seconds) : std::nullopt;
}

bool is_forced(const CommandLine& line) {
  if (line.has("force")) return true;
  Variables checked;
  pass_setting(line, "force", variable::force, parse_on_off, checked);
  return checked.contains(variable::force) && parse_on_off(checked[variable::force]);
}

Claim claim_or_refuse(const OutputName& name, const Placement& placement, bool force) {
  if (std::optional<Claim> claim = claim_output(name, placement, force)) return *std::move(claim);
  throw std::runtime_error(
      name.folder.string() +
      (force ? " is in use by a job that is still running; choose another folder, or wait for that job"
             : " holds another job's profile; choose another folder, or replace it with --force"));
}

// Tells the library where to write, and who reports.
void add_job(const Claim& claim, const fs::path& library, std::vector<fs::path> runs, Variables& variables) {
  variables[variable::injection] = library;
  offer_to_nvtx(library, variables);
  variables[variable::job] = claim.job;
  variables[variable::host] = host_name();
  variables[variable::output] = runs.emplace_back(fs::absolute(claim.folder));
  variables[variable::runs] = runs_as_text(runs);
  variables[variable::plan] = "";
}

// A full disk must not cost the report, so it gives a note. The library has warned of it already.
std::optional<std::string> record_ending(const Claim& claim, const Arguments& command, Ending ending,
                                         const std::vector<double>& counting_runs = {}) {
  try {
    store_ending(claim.folder, claim.job, command, ending, counting_runs);
    return std::nullopt;
  } catch (const std::system_error& error) {
    return fmt::format("The exit status was not stored: {}.", error.what());
  }
}

struct Conclusion {
  bool reports;  // this flopstat does
  std::optional<std::string> note;
};

// A job of several ranks ends as the first that failed did, and its launcher may then kill the others before
// one of them reports.
Conclusion conclude(const Claim& claim, const Arguments& command, Ending ending, const View& view) {
  if (!claim.roster) return {true, record_ending(claim, command, ending)};
  const Roster& roster = *claim.roster;
  const bool failed = ending.exit_status != 0;
  const bool first_to_fail = failed && roster.is_first("failed-");
  std::optional<std::string> note = first_to_fail ? record_ending(claim, command, ending) : std::nullopt;
  if (!failed) store_peaks_of_idle_gpus(claim.folder, view);
  const bool last = roster.leave();
  if (first_to_fail && !last) say_who_reports(claim.folder);
  if (last && !stored_ending(claim.folder)) note = record_ending(claim, command, ending);
  return {last, note};
}

void withdraw(const fs::path& folder, bool created) {
  give_up_folder(folder);
  if (created && fs::is_empty(folder)) fs::remove(folder);
}

}  // namespace

Syntax run_syntax() {
  Syntax syntax{usage, {"options of run"}};
  auto add = syntax.options.add_options();
  add("output,o", text_value("DIR"),
      "the profile's folder (default: flopstat-PID); %p, %h and %q{VAR} stand for the process, host and a "
      "variable");
  add("force", "replace a profile that is already there, unless its job is still running");
  add("count", text_value("sample|exact|estimate|off"),
      "sample is the default; exact runs COMMAND several times, or once with --counters off; estimate leaves "
      "the counters alone, and "
      "reads the whole GPU's activity; off gives times alone");
  add("counters", text_value("auto|off"),
      "off: as without permission for them; library calls and probes still count (default: auto)");
  add("probes", text_value("auto|on|off"), "whether to count with patched copies of kernels (default: auto)");
  add("trace", text_value("auto|all"),
      "all: time every launch, even where that slows a host-bound program (default: auto)");
  add("stacks", text_value("on|off"), "whether to note each launch's op, module and line (default: on)");
  add("instructions", text_value("fp|all"),
      "all adds integer and special-function ones (default: all with --count exact, else fp)");
  add("budget", text_value("LIMIT"),
      "most time to spend counting: seconds, a share of the run, or both (default: 10+1%)");
  add("replay", text_value("auto|always|never"), "whether to replay first launches (default: auto)");
  add("never-waits", text_value("REGEX"),
      "count these kernels though they poll memory: they never wait for the host or another launch");
  add("kernel", text_value("REGEX"), "only kernels whose name matches");
  add("skip-kernel", text_value("REGEX"), "leave out kernels whose name matches");
  add("range", text_value("REGEX"), "only launches in an NVTX range whose path matches");
  add("launch-skip", text_value("N"), "leave out the first N launches");
  add("devices", text_value("N[,N...]"), "only these GPUs");
  add("profile-from-start", text_value("on|off"), "off: only between cudaProfilerStart and cudaProfilerStop");
  add("live", "show FLOP/s on stderr while COMMAND runs");
  add("interval", text_value("SECONDS")->default_value("1"), "between the lines of --live");
  add_view_options(syntax.options);
  add("completion", text_value("bash|zsh|fish"),
      "print the script that completes flopstat's options in that shell");
  add("version", "show the version");
  return syntax;
}

int run_command(const Arguments& arguments) {
  const std::optional<CommandLine> line =
      parse_command_line(arguments, run_syntax(), Operands::end_the_options);
  if (!line) return 0;
  if (line->has("version")) {
    print(stdout, "flopstat " FLOPSTAT_VERSION "\n");
    return 0;
  }
  if (line->has("completion")) {
    print(stdout, completion_script(line->choice("completion")));
    return 0;
  }
  const View view = view_from(*line, stderr);
  const std::optional<double> live_interval = live_interval_from(*line);
  Variables variables = settings_from(*line);
  const OutputName name = output_name(*line);
  const Arguments& command = line->operands;
  if (command.empty()) throw std::invalid_argument("no command to profile; see flopstat --help");

  const bool force = is_forced(*line);
  const fs::path program = find_program(command.front());
  if (is_in_counting_run()) become(program, command, {});
  const fs::path library = injection_library();
  const bool exact = prepare_sources(variables);
  const std::vector<fs::path> outer = folders_of_outer_runs();

  hold_signals();
  // A rank that runs its command several times does so alone.
  const Claim claim = claim_or_refuse(name, exact ? Placement{} : placement_from_environment(), force);
  std::optional<CountingRunner> counting;
  CudaWatch watch(library, claim.folder);
  Ending ending{.exit_status = 125};  // flopstat's own failure, unless the command runs
  try {
    add_job(claim, library, outer, variables);
    const Arguments words = forward_through_open_mpi(program, command, variables);
    if (exact) counting.emplace(program, words, variables);
    std::optional<LiveStatus> live;
    if (live_interval) live.emplace(claim.folder, *live_interval, has_filters(variables));
    ending = run_child(program, words, variables, [&](pid_t child) {
      if (live) live->start();
      return watch.look(child);
    });
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  const auto report = [&] {
    auto [reports, note] = conclude(claim, command, ending, view);
    if (!reports || settle_replacement(claim.folder, ending)) return;
    if (process_files(claim.folder).empty()) {
      print_error("nothing to report: " + watch.explanation());
      withdraw(claim.folder, name.folder.empty());
      return;
    }
    if (counting) {
      const CountingRunner::Outcome outcome = counting->run(claim.folder, outer, ending);
      note = record_ending(claim, command, ending, outcome.seconds);
      ending = outcome.interruption.value_or(ending);
    }
    report_on(claim.folder, view, note);
  };
  try {
    report();
  } catch (const std::exception& error) {
    print_error(error.what());
  }
  claim.lock.release();
  return end_like(ending);
}

}  // namespace flopstat
