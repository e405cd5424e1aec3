#include "commands/job_end.hpp"

#include <algorithm>

#include "analysis/processes.hpp"
#include "commands/peak_source.hpp"
#include "common/profile_folder.hpp"
#include "common/roster.hpp"
#include "common/settings.hpp"
#include "reporters/words.hpp"

namespace flopstat {

namespace fs = std::filesystem;

void report_on(const fs::path& folder, const View& view, const std::optional<std::string>& note) {
  Job job = load_job(folder);
  job.given = view.given;
  if (note) job.notes.push_back(*note);
  attach_peaks(job);
  print(stderr, '\n' + report_as_text(report_in_view(job, view), view.text));
}

bool settle_replacement(const fs::path& folder, Ending ending) {
  if (!has_replaced_profile(folder)) return false;
  // The stored status may be another rank's.
  const bool failed = ending.exit_status != 0 || ending.interrupted ||
                      stored_ending(folder).value_or(Ending{}).exit_status != 0;
  const auto has_launches = [](const fs::path& file) { return !load_process(file).work.empty(); };
  if (!failed || std::ranges::any_of(process_files(folder), has_launches)) {
    drop_replaced_profile(folder);
    return false;
  }
  restore_replaced_profile(folder);
  print_error("the command failed before any launch was recorded, so " + folder.string() +
              " keeps its earlier profile");
  return true;
}

void store_peaks_of_idle_gpus(const fs::path& folder, const View& view) {
  try {
    Job job = load_job(folder, Hosts::only_this);
    job.given = view.given;
    store_peaks_by_gpu(job);
  } catch (const std::runtime_error&) {
    return;
  }
}

void say_who_reports(const fs::path& folder) {
  const Arguments command = {"flopstat", "report", fs::absolute(folder)};
  print_error("the last rank to end prints the report. If one is killed, run: " + shell_words(command));
}

bool end_process_for_library(const Arguments& words) {
  constexpr std::size_t words_of_a_rank = 5;
  const bool is_rank = words.size() == words_of_a_rank && words[0] == as_rank;
  if (!is_rank && (words.size() != 2 || words[0] != as_remote_process)) return false;
  const View view{Grouping::kernel};
  store_peaks_of_idle_gpus(words[1], view);
  if (!is_rank) return true;
  const Roster roster{words[1], words[2], std::stol(words[3]), std::stol(words[4])};
  const bool first = roster.is_first("ended-");
  if (roster.leave()) {
    report_on(roster.folder, view);
  } else if (first) {
    say_who_reports(roster.folder);
  }
  return true;
}

}  // namespace flopstat
