#include "commands/counting_runs.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>

#include "analysis/processes.hpp"
#include "commands/options.hpp"
#include "commands/signal_relay.hpp"
#include "common/output_choice.hpp"
#include "common/profile_folder.hpp"
#include "common/settings.hpp"
#include "exact/join.hpp"
#include "exact/planning.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

Run load_run(const std::vector<fs::path>& files) {
  Run run;
  run.reserve(files.size());
  for (const fs::path& file : files) run.push_back(load_process(file));
  return run;
}

std::string in_words(Ending ending) {
  return ending.signal ? fmt::format("signal {}", *ending.signal)
                       : fmt::format("exit status {}", ending.exit_status.value_or(0));
}

std::string_view subject_of(std::size_t pass) {
  if (pass == instruction_pass) return "instructions";
  return pass == memory_pass ? "bytes and tensor operations" : "more tensor types";
}

}  // namespace

CountingRunner::CountingRunner(fs::path program, Arguments command, Variables variables)
    : program_(std::move(program)), command_(std::move(command)), variables_(std::move(variables)) {
  print_error(
      "--count exact runs the command several times: once for its times, then twice or more for its counts. "
      "Each run writes the command's files anew; only the first one's stdout is shown.");
  struct stat input{};
  if (fstat(STDIN_FILENO, &input) != 0) return;
  if (S_ISREG(input.st_mode)) {
    input_ = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    input_start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  } else if (S_ISFIFO(input.st_mode)) {
    print_error(
        "only the first run gets what is piped in; if the command reads its input, give it a file with <");
  }
}

CountingRunner::Outcome CountingRunner::run(const fs::path& folder, const std::vector<fs::path>& outer,
                                            Ending first) {
  std::vector<fs::path> files = load_job(folder).files;
  // A flopstat inside this one has done its own counting.
  std::erase_if(files, [&](const fs::path& file) {
    const std::optional<ProcessHeading> heading = heading_of(file);
    return heading && heading->job != variables_[variable::job];
  });
  if (files.empty()) return {};
  Run timing = load_run(files);
  std::vector<std::string>& notes = timing.at(0).notes;
  CountingRuns counting;
  Outcome outcome;
  bool stopped = first.signal || first.interrupted;
  if (stopped) notes.emplace_back("The command was stopped, so it was not run again for its counts.");
  for (std::optional<ExactPlan> plan; !stopped && (plan = plan_next_run(timing, counting));) {
    const std::size_t number = counting.size() + 2;
    print_error(fmt::format("run {}: counting {}", number, subject_of(plan->pass)));
    // Inside the profile's folder, which every host of the job can see.
    const RemovedAtEnd scratch(first_free(fs::absolute(folder) / "flopstat-counting"));
    make_folder(scratch.path());
    store_plan(scratch.path() / "plan.json", *plan);
    const auto start = std::chrono::steady_clock::now();
    const Ending ending = run_once(scratch.path(), scratch.path() / "plan.json");
    outcome.seconds.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    stopped = ending.interrupted;
    if (stopped) {
      outcome.interruption = ending;
      notes.push_back(fmt::format("Run {} was interrupted, and its counts are missing.", number));
      continue;
    }
    counting[plan->pass] = load_run(process_files(scratch.path()));
    if (ending.exit_status != first.exit_status)
      notes.push_back(fmt::format("Run {} ended with {}, and the first with {}.", number, in_words(ending),
                                  in_words(first)));
  }
  join_runs(timing, counting);
  for (std::size_t index = 0; index < files.size(); ++index) {
    const std::string text = serialize(timing[index]);
    replace_file(files[index], text);
    for (const fs::path& other : outer) {
      if (const fs::path copy = other / files[index].filename(); fs::exists(copy)) replace_file(copy, text);
    }
  }
  return outcome;
}

Ending CountingRunner::run_once(const fs::path& folder, const fs::path& plan) {
  if (input_ >= 0) {
    lseek(input_, input_start_, SEEK_SET);
    dup2(input_, STDIN_FILENO);
  }
  variables_[variable::output] = folder;
  variables_[variable::runs] = runs_as_text({folder});
  variables_[variable::plan] = plan;
  variables_[variable::host] = "";  // no host needs peaks for this run
  hold_signals_again();
  return run_child(program_, command_, variables_);
}

}  // namespace flopstat
