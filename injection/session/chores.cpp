// What the library's own threads do with the session: filing records, and making the profile.
#include <chrono>
#include <numeric>
#include <thread>

#include "output/stats_export.hpp"
#include "session/session.hpp"

namespace flopstat {
namespace {

using namespace std::chrono_literals;

// True if some kernel was never counted because the counters were not to be had.
bool misses_a_turn(const Profile& profile) {
  std::set<std::size_t> refused;
  for (const WorkRecord& work : profile.work) {
    if (work.skip_reason == SkipReason::no_counters || work.node) refused.insert(work.kernel);
  }
  for (const WorkRecord& work : profile.work) {
    if (work.readings[Group::vector] && work.readings[Group::tensor]) refused.erase(work.kernel);
  }
  return !refused.empty();
}

}  // namespace

class Session::Chore {
 public:
  explicit Chore(Session& session) : session_(session), turn_(session.chores_, 100ms) {
    if (turn_) take();
  }
  ~Chore() {
    if (has_lock_) release();
  }
  Chore(const Chore&) = delete;
  Chore& operator=(const Chore&) = delete;

  explicit operator bool() const { return has_lock_; }

  // False if the lock could not be had again.
  bool give_way() {
    if (!session_.gate_.is_awaited()) return true;
    release();
    return take();
  }
  bool rest(std::chrono::nanoseconds time) {
    release();
    std::this_thread::sleep_for(time);
    return take();
  }

 private:
  bool take() {
    has_lock_ = session_.gate_.lock_open(100ms);
    start_ = session_.now();
    return has_lock_;
  }
  void release() {
    session_.uncharged_chore_ = {start_, session_.now()};
    session_.gate_.unlock();
  }

  Session& session_;
  std::unique_lock<std::timed_mutex> turn_;
  bool has_lock_ = false;
  double start_ = 0;
};

void Session::tick() {
  constexpr auto usual_read_of_sums = 1ms;
  if (!api_.has_racy_tracing()) tracer_.flush_in_background();
  Chore chore(*this);
  if (!chore) return;
  if (api_.has_racy_tracing()) {
    gate_.close();
    tracer_.flush_in_background();
  }
  const GiveWay give_way = [&] { return chore.give_way(); };
  if (!file_credits(give_way) || !correlator_.collect(give_way)) return;
  gate_.close();
  if (correlator_.is_held_up()) {
    correlator_.catch_up(Flush::all);
    program_.note(
        "A long kernel held back the records of very many launches on other streams. To bound their memory, "
        "the kernels that had not ended went untimed. Launch such a kernel from a thread of its own.");
  }
  review_tracing();
  for (const auto& [handle, entry] : contexts_) entry.context->poll();
  // What that began to read from the GPU is then there.
  if (!uses_probes() || !chore.rest(usual_read_of_sums)) return;
  gate_.close();
  for (const auto& [handle, entry] : contexts_) entry.context->poll();
  if (chore.rest({})) correlator_.collect(give_way);
}

Stretches::Progress Session::progress() const {
  Stretches::Progress progress{
      .now = now() - budget_.paused(), .launches = program_.calls_entered, .nodes = large_graphs_nodes_};
  if (devices_.size() == 1) {
    const DeviceStats& stats = devices_.begin()->second.stats;
    const std::vector<double> busy = stats.busy().bins(now());
    progress.now += std::max(stats.filed_until() - now(), 0.0);
    progress.busy_seconds = std::reduce(busy.begin(), busy.end());
    progress.kernel_seconds = stats.gpu_seconds();
    progress.copy_seconds = correlator_.copy_seconds();
    progress.is_plain =
        stats.graphs().all().empty() && !correlator_.has_had_unhooked() && process_.ranks.value_or(1) == 1;
  }
  return progress;
}

// With an older CUPTI, each switch risks a deadlock.
bool Session::may_skip_tracing() const {
  return !settings_.traces_all && settings_.count != CountMode::exact && !api_.has_racy_tracing() &&
         is_measuring_ && !program_.is_under_torch_profiler;
}

void Session::review_tracing() {
  if (!may_skip_tracing()) return;
  stretches_.review(progress());
  for (auto& [ordinal, device] : devices_) device.stats.set_host_bound(stretches_.is_host_bound());
}

std::vector<GpuNews> Session::gpu_news() {
  std::vector<GpuNews> news;
  const Chore chore(*this);
  if (!chore) return news;
  for (auto& [ordinal, device] : devices_) {
    const double seconds = device.stats.gpu_seconds();
    // Records of a long queue come late.
    const bool busy =
        std::exchange(device.seen_gpu_seconds, seconds) < seconds || correlator_.backlog(device.stats) > 0;
    if (busy || device.is_estimated) news.push_back({device.record.uuid, busy, device.is_estimated});
  }
  return news;
}

std::optional<Profile> Session::snapshot() {
  if (Chore chore(*this); chore) {
    // A launch that files records meanwhile may merge launch groups.
    std::optional<Profile> profile =
        describe([&, digests = digests_] { return chore.give_way() && digests_ == digests; });
    if (chore) return profile ? std::move(profile) : describe();
  }
  // No tick files records while the lock is held.
  return loan_.borrow([this] { return describe_ended_work(); }).value_or(std::nullopt);
}

std::optional<Profile> Session::fresh_snapshot() {
  const std::unique_lock lock(gate_, 5s);
  if (!lock) return std::nullopt;
  stretches_.trace_for_now();
  for (const auto& [handle, entry] : contexts_) entry.context->file_results(1);
  return describe_ended_work();
}

std::optional<Profile> Session::finish() {
  const std::unique_lock lock(gate_, 5s);
  if (!lock) return std::nullopt;
  bool all_ended = true;
  for (const auto& [handle, entry] : contexts_) all_ended &= entry.context->drain();
  return conclude(all_ended);
}

std::optional<Profile> Session::finish_in_haste() {
  constexpr double patience = 0.25;
  const std::unique_lock lock(gate_, 1s);
  if (!lock) return std::nullopt;
  const bool all_ended =
      std::ranges::all_of(contexts_, [&](const auto& each) { return each.second.context->drain(patience); });
  return all_ended ? conclude(true) : describe_ended_work();
}

std::optional<Profile> Session::conclude(bool all_ended) {
  correlator_.catch_up(Flush::all);
  correlator_.give_up();
  for (const auto& [handle, entry] : contexts_) {
    entry.context->file_results(1);
    entry.context->give_up();
  }
  if (all_ended && correlator_.has_given_up()) {
    program_.note(
        "CUPTI gave no record of some launches that ran. If the program uses another profiler, run it "
        "without that one.");
  }
  process_.complete = true;
  log_line("finished: ", budget_.spent(), " s of the budget spent, ", budget_.paused(), " s of it in pauses");
  return describe();
}

std::optional<Profile> Session::cut_short() {
  const std::unique_lock lock(gate_, 5s);
  if (!lock) return std::nullopt;
  correlator_.collect();
  correlator_.give_up();
  for (const auto& [handle, entry] : contexts_) entry.context->give_up();
  program_.note(
      "CUPTI was shut down, by another profiler in the program or after an error of its own, and later "
      "launches are missing. Run the program without its profiler.");
  return describe();
}

std::optional<Profile> Session::describe_ended_work() {
  correlator_.catch_up();
  return describe();
}

std::optional<Profile> Session::describe(const GiveWay& give_way) {
  if (!file_credits(give_way) || !correlator_.take_launches(give_way)) return std::nullopt;
  Profile profile;
  profile.process = process_;
  const MeasuredTime::Moment present{tracer_.now(), budget_.paused()};
  profile.process.started += started_.now;
  profile.process.seconds = present.now - started_.now;
  profile.process.paused_seconds = present.paused - started_.paused;
  profile.process.filtering = program_.selection.describe(present);
  for (const auto& [ordinal, device] : devices_) {
    if (!device.wanted) continue;
    if (!export_stats(device.stats, device.record, profile, program_.ranges.book(), give_way))
      return std::nullopt;
    profile.devices.back().transfers = correlator_.transfers(ordinal);
    profile.devices.back().traced_until = correlator_.traced_until(device.stats);
  }
  for (const auto& [key, launches] : failures_) profile.failures.push_back({key.first, key.second, launches});
  profile.notes.insert(profile.notes.begin(), program_.notes.begin(), program_.notes.end());
  if (program_.counters_were_taken && misses_a_turn(profile)) {
    profile.notes.emplace_back(
        "Another process held the counters. Processes that share a GPU take turns when sampling, so a longer "
        "run counts more. If it is DCGM, run dcgmi profile --pause first.");
  }
  if (has_shared_) {
    profile.notes.emplace_back(
        "torch.profiler ran too, and slows the host. So that its times are right, kernels were meanwhile "
        "counted only from library calls and from like launches at other times.");
  }
  std::ranges::move(program_.ranges.notes(), std::back_inserter(profile.notes));
  std::ranges::move(program_.selection.notes(), std::back_inserter(profile.notes));
  return profile;
}

}  // namespace flopstat
