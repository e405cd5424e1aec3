#include "commands/job_end.hpp"

#include "flopstat/roster.hpp"
#include "flopstat/settings.hpp"
#include "peaks/peak_source.hpp"
#include "reporters/words.hpp"

namespace flopstat {

namespace fs = std::filesystem;

void report_on(const fs::path& folder, const View& view, const std::vector<std::string>& notes) {
  Job job = load_job(folder);
  job.given = view.given;
  job.notes.insert(job.notes.end(), notes.begin(), notes.end());
  attach_peaks(job);
  print(stderr, '\n' + report_as_text(report_in_view(job, view), view.text));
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
