#include "commands/job_end.hpp"

#include <set>

#include "analysis/processes.hpp"
#include "analysis/report_builder.hpp"
#include "flopstat/profile_folder.hpp"
#include "flopstat/settings.hpp"
#include "peaks/peak_source.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

// The last process to leave a GPU measures it. Whatever goes wrong here shows in the report, as a missing
// peak.
void store_peaks_of_gpus_left(const fs::path& folder, const View& view,
                              const std::function<bool(const ProcessRecord&)>& is_ours) {
  try {
    Job job = load_job(folder);
    job.files = process_files_of_this_host(folder);
    job.given = view.given;
    std::set<std::string> ours;
    std::set<std::string> in_use;
    for_each_process(job, [&](const Process& each) {
      for (const DeviceRecord& device : each.profile.devices) {
        if (is_ours(each.profile.process)) ours.insert(device.uuid);
        if (!each.profile.process.complete) in_use.insert(device.uuid);
      }
    });
    std::erase_if(ours, [&](const std::string& uuid) { return in_use.contains(uuid); });
    store_peaks_by_gpu(job, ours);
  } catch (const std::runtime_error&) {
    return;
  }
}

}  // namespace

void report_on(const fs::path& folder, const View& view) {
  Job job = load_job(folder);
  job.given = view.given;
  attach_peaks(job);
  print(stderr, '\n' + report_as_text(make_report(job, view.grouping), view.text));
}

bool end_rank(const Roster& roster, const View& view) {
  store_peaks_of_gpus_left(roster.folder, view,
                           [&](const ProcessRecord& process) { return process.rank == roster.rank; });
  return roster.leave();
}

bool end_process_for_library(const Arguments& words) {
  const View view{Grouping::kernel};
  if (words.size() == 2 && words[0] == as_remote_process) {
    const fs::path file = words[1];
    const std::int64_t pid = load_process(file).process.pid;
    store_peaks_of_gpus_left(file.parent_path(), view,
                             [&](const ProcessRecord& process) { return process.pid == pid; });
    return true;
  }
  constexpr std::size_t words_of_a_rank = 5;
  if (words.size() != words_of_a_rank || words[0] != as_rank) return false;
  const Roster roster{words[1], words[2], std::stol(words[3]), std::stol(words[4])};
  if (end_rank(roster, view)) report_on(roster.folder, view);
  return true;
}

}  // namespace flopstat
