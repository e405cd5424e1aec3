#include "common/roster.hpp"

#include <unistd.h>

#include <chrono>
#include <memory>
#include <thread>

#include "common/profile_folder.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto poll_period = 20ms;
constexpr auto longest_claim = 10s;
constexpr auto wait_for_latecomers = 2s;

fs::path place_of(const Roster& roster) { return roster.folder / (std::string(roster_prefix) + roster.job); }

bool mark(const Roster& roster, const std::string& event, std::int64_t number) {
  std::error_code no_roster;
  return fs::create_directory(place_of(roster) / (event + std::to_string(number)), no_roster);
}

std::optional<FolderLock> claim_and_join(const Roster& roster, bool force) {
  if (mark(roster, "joined-", roster.rank)) return FolderLock(roster.folder);
  std::optional<FolderLock> lock = claim_folder(roster.folder, new_job_id(), force);
  if (!lock) return std::nullopt;
  make_folder(place_of(roster));
  return mark(roster, "joined-", roster.rank) ? std::move(lock) : std::nullopt;
}

struct Attendance {
  std::int64_t joined = 0;
  std::int64_t left = 0;
};

Attendance attendance(const Roster& roster) {
  Attendance counts;
  std::error_code error;
  for (fs::directory_iterator entry(place_of(roster), error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    counts.joined += name.starts_with("joined-") ? 1 : 0;
    counts.left += name.starts_with("left-") ? 1 : 0;
  }
  return counts;
}

}  // namespace

std::optional<FolderLock> Roster::join(bool force) const {
  make_folder(folder);
  const fs::path lock = folder / "flopstat-claiming";
  // A lock that outlasts the deadline was left by a process that was killed.
  for (const auto deadline = Clock::now() + longest_claim;; std::this_thread::sleep_for(poll_period)) {
    const bool claimed = !force && fs::exists(folder / job_file) && !fs::exists(lock);
    if (mark(*this, "joined-", rank)) return FolderLock(folder);
    if (claimed) return std::nullopt;
    std::error_code error;
    if (fs::create_directory(lock, error) || (error && error != std::errc::file_exists)) break;
    if (Clock::now() > deadline) break;
  }
  const std::unique_ptr<const char, int (*)(const char*)> unlock(lock.c_str(), rmdir);
  return claim_and_join(*this, force);
}

bool Roster::is_first(const std::string& event) const { return mark(*this, event, 0); }

bool Roster::leave() const {
  if (!mark(*this, "left-", rank))
    return true;  // with no roster to tell, a report too many is the lesser harm
  Attendance counts = attendance(*this);
  const auto deadline = Clock::now() + wait_for_latecomers;
  while (counts.left == counts.joined && counts.joined < ranks && Clock::now() < deadline) {
    std::this_thread::sleep_for(poll_period);
    counts = attendance(*this);
  }
  if (counts.left < counts.joined) return false;
  // The roster stays for the latecomers.
  if (counts.joined < ranks) return mark(*this, "reported-", counts.left);
  const fs::path retired = place_of(*this).concat("-ended");
  std::error_code another_was_first;
  fs::rename(place_of(*this), retired, another_was_first);
  if (another_was_first) return false;
  remove_roster(retired);
  return true;
}

}  // namespace flopstat
