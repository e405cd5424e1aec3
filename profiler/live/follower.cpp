#include "live/follower.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include "commands/peak_source.hpp"
#include "common/profile_folder.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr double two_missed_writes = 5;
constexpr double silence = 10;

// A zombie is not.
bool is_alive(std::int64_t pid) {
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), status);
  const std::size_t name_end = status.rfind(") ");
  return name_end != std::string::npos && !status.substr(name_end).starts_with(") Z");
}

// By the writer's clock, which a copy of the file keeps.
Clock::duration age_of(const ProcessRecord& process) {
  constexpr double decades = 1e9;
  const double now = Seconds(std::chrono::system_clock::now().time_since_epoch()).count();
  const double seconds = std::clamp(now - process.started - process.seconds, 0.0, decades);
  return std::chrono::duration_cast<Clock::duration>(Seconds(seconds));
}

// A process in a container has a pid that means nothing here, so one that was never seen gets time to write.
Life life_of(const Followed& followed, std::optional<bool> alive_here, bool job_ended) {
  if (followed.process.complete) return Life::complete;
  if (alive_here == false && (followed.seen_alive || job_ended || followed.quiet_seconds > two_missed_writes))
    return Life::dead;
  if (followed.quiet_seconds <= silence) return Life::running;
  return job_ended && !alive_here ? Life::dead : Life::silent;
}

}  // namespace

std::string_view name(Life life) {
  constexpr EnumArray<Life, std::string_view> names{{"running", "silent", "dead", "complete"}};
  return names[life];
}

void Follower::poll() {
  job_ = process_files(job_.folder).empty() ? Job{.folder = job_.folder} : load_job(job_.folder);
  std::erase_if(processes_,
                [&](const auto& each) { return !std::ranges::binary_search(job_.files, each.first); });
  for (const fs::path& file : job_.files) {
    try {
      follow(file);
    } catch (const std::runtime_error& error) {
      processes_.erase(file);
      job_.notes.push_back(fmt::format("Left out: {}.", error.what()));
    }
  }
  std::set<std::string_view> gpus;
  for (const auto& [file, followed] : processes_) {
    for (const auto& [uuid, pace] : followed.gpus) {
      if (gpus.insert(uuid).second) attach_cached_peaks(job_, pace.latest().device);
    }
  }
}

void Follower::follow(const fs::path& file) {
  const auto [entry, is_new] = processes_.try_emplace(file);
  Followed& followed = entry->second;
  if (is_new) {
    read(file, followed);
    followed.heard = Clock::now() - age_of(followed.process);
  }
  // Before the file is looked at, or a process that finishes in between would seem to have died.
  std::optional<bool> alive_here;
  if (followed.process.host == host_name()) alive_here = is_alive(followed.process.pid);
  if (fs::last_write_time(file) != followed.written) {
    read(file, followed);
    followed.heard = Clock::now();
    if (alive_here == false && !followed.seen_alive) alive_here.reset();
  } else if (followed.on_shared_gpu != job_.on_shared_gpus.contains(file)) {
    read(file, followed);
  }
  followed.seen_alive |= alive_here.value_or(false);
  followed.quiet_seconds = Seconds(Clock::now() - followed.heard).count();
  followed.life = life_of(followed, alive_here, !job_.command.empty());
}

void Follower::read(const fs::path& file, Followed& followed) {
  const bool is_first = followed.written == fs::file_time_type();
  followed.written = fs::last_write_time(file);
  followed.on_shared_gpu = job_.on_shared_gpus.contains(file);
  const Process process(load_process(file), followed.on_shared_gpu);
  for (GpuStanding& gpu : standings_of(process, symbols_)) {
    // A GPU that the last reading lacked had done nothing then.
    const GpuStanding idle{.seconds = followed.process.seconds,
                           .paused_seconds = followed.process.paused_seconds};
    Pace& pace = followed.gpus.try_emplace(gpu.device.uuid, is_first ? gpu : idle).first->second;
    pace.add(std::move(gpu));
  }
  followed.process = process.profile.process;
  followed.notes = process.profile.notes;
}

void Follower::hurry() const {
  constexpr std::size_t read_in_a_second = 256;
  if (count(Life::running) > 0 && processes_.size() <= read_in_a_second)
    utimensat(AT_FDCWD, (job_.folder / job_file).c_str(), nullptr, 0);
}

std::size_t Follower::count(Life life) const {
  return static_cast<std::size_t>(
      std::ranges::count(processes_, life, [](const auto& each) { return each.second.life; }));
}

bool Follower::all_ended() const {
  return !job_.files.empty() && count(Life::running) == 0 && count(Life::silent) == 0;
}

fs::path await_profile(const fs::path& path) {
  using namespace std::chrono_literals;
  const auto may_come = [&] { return !fs::exists(path) || (fs::is_directory(path) && fs::is_empty(path)); };
  for (const auto deadline = Clock::now() + 2s; may_come() && Clock::now() < deadline;)
    std::this_thread::sleep_for(50ms);
  fs::path folder = folder_of_profile(path);
  if (!fs::exists(folder / job_file)) load_job(folder);
  return folder;
}

}  // namespace flopstat
