// The library's life in a whole run: attach, keep the profile file fresh, finish, report.
#include <chrono>
#include <cstdlib>
#include <utility>

#include "api/attachment.hpp"
#include "api/totals.hpp"
#include "host/environment.hpp"
#include "host/immediate_exit.hpp"
#include "host/imports.hpp"
#include "output/output.hpp"
#include "telemetry/telemetry.hpp"

namespace flopstat {
namespace {

using namespace std::chrono_literals;

constexpr auto write_period = 2s;
constexpr auto watched_write_period = 1s;
constexpr auto longest_delay_of_an_exit = 3s;
constexpr auto longest_wait_for_a_turn = 10s;

struct Attachment {
  Output output;
  Session* session = nullptr;      // null if CUPTI could not be used
  Telemetry* telemetry = nullptr;  // null without NVML
  // These keep our threads out of CUDA and the file once the program exits. The helper's comes first.
  std::timed_mutex helper_turn{};
  std::timed_mutex writer_turn{};
  std::atomic<bool> finished = false;
};

Attachment* attachment = nullptr;
std::atomic<bool> measuring = false;

// In the helper's turn.
void look_at_gpus() {
  if (attachment->telemetry != nullptr) attachment->telemetry->look_at(attachment->session->gpu_news());
}

// In the writer's turn.
void write(Profile profile, std::chrono::milliseconds patience_with_nvml) {
  if (attachment->telemetry != nullptr) attachment->telemetry->fill_in(profile, patience_with_nvml);
  add_names(*attachment->session, profile);
  attachment->output.write(profile);
}

// In the helper's turn.
void write_last(std::optional<Profile> profile) {
  attachment->finished = true;
  const std::unique_lock turn(attachment->writer_turn, longest_wait_for_a_turn);
  if (!turn || !profile) return;
  look_at_gpus();
  write(*std::move(profile), 2s);
}

void look_after_session() {
  Session& session = *attachment->session;
  while (true) {
    std::this_thread::sleep_for(tick_period);
    if (!attachment->finished) follow_libraries(session);
    const std::scoped_lock turn(attachment->helper_turn);
    if (attachment->finished) return;
    if (watch_counted_launch(session)) continue;
    if (cupti_is_gone(session)) {
      write_last(session.cut_short());
      return;
    }
    session.tick();
    look_at_gpus();
  }
}

// In a young process each launch is a large part of the whole, and a kill would often find none written.
std::chrono::steady_clock::duration period_after(std::chrono::steady_clock::duration time_with_launches) {
  return std::min<std::chrono::steady_clock::duration>(time_with_launches / 4, write_period);
}

void finish_in_haste() {
  const std::unique_lock turn(attachment->helper_turn, 1s);
  if (!turn || attachment->finished) return;
  Session& session = *attachment->session;
  write_last(cupti_is_gone(session) ? session.cut_short() : session.finish_in_haste());
}

// On a thread of its own, since any call to the driver can wait for all queued work.
void keep_profile_fresh() {
  Session& session = *attachment->session;
  auto written = std::chrono::steady_clock::now();
  std::optional<std::chrono::steady_clock::time_point> first_launch;
  std::optional<bool> is_watched;
  while (!wait_for_immediate_exit(tick_period)) {
    const std::scoped_lock turn(attachment->writer_turn);
    if (attachment->finished) return;
    const auto now = std::chrono::steady_clock::now();
    if (!first_launch && session.has_launched()) first_launch = now;
    if (now - written < (first_launch ? period_after(now - *first_launch) : write_period)) {
      if (now - written < watched_write_period) continue;
      if (!is_watched) is_watched = attachment->output.is_watched();
      if (!*is_watched) continue;
    }
    if (std::optional<Profile> profile = session.snapshot()) {
      write(*std::move(profile), 500ms);
      written = std::chrono::steady_clock::now();
      is_watched.reset();
    }
  }
  finish_in_haste();
}

// Runs before the CUDA runtime's own exit handler, which was registered earlier.
void finish() {
  as_guest([] {
    yield_to_immediate_exit();
    const std::unique_lock turn(attachment->helper_turn, longest_wait_for_a_turn);
    if (!turn || attachment->finished) return;
    Session& session = *attachment->session;
    const std::uint64_t launches_before = session.program().calls_returned;
    write_last(cupti_is_gone(session) ? session.cut_short() : session.finish());
    // Other threads' launches have piled up behind ours. The runtime crashes if it ends while they are in it.
    if (session.program().calls_returned != launches_before) std::this_thread::sleep_for(50ms);
  });
}

// Runs after every exit handler and static destructor of the program, so the report follows all its output.
__attribute__((destructor)) void report() {
  if (attachment != nullptr) as_guest([] { attachment->output.report(); });
}

void attach() {
  const ThreadWatch::CpuTimes threads_before = ThreadWatch::census();
  const Placement placement = placement_from_environment();
  attached_pid = getpid();
  attachment = new Attachment{Output(placement)};
  Profile profile;
  profile.process = describe_this_process(attachment->output.job(), placement);
  try {
    const Settings settings = settings_from_environment();
    attachment->session = &open_session(settings, profile.process);
    // Nothing but counts is taken from a counting run.
    if (!settings.plan && GpuMonitor::load())
      attachment->telemetry = new Telemetry([] { return attachment->session->now(); });
  } catch (const CudaError& error) {
    profile.notes.push_back(std::string("Nothing was measured: ") + error.what() + ".");
    attachment->output.write(profile);
    log_line(profile.notes.back());
    return;
  }
  attachment->output.write(profile);
  if (std::atexit(finish) != 0)
    warn("cannot register an exit handler; the profile will lack its last seconds");
  start_helper_thread([] { as_guest(look_after_session); });
  delay_immediate_exits(longest_delay_of_an_exit);
  redirect_imports();
  start_helper_thread(
      [] {
        as_guest(keep_profile_fresh);
        let_exit();
      },
      "flopstat-write");
  attachment->session->update(
      [&](Program& program) { program.threads.ignore_threads_since(threads_before); });
  measuring = true;
}

std::optional<Profile> profile_so_far() {
  const std::unique_lock turn(attachment->helper_turn, 5s);
  if (!turn) return std::nullopt;
  Session& session = *attachment->session;
  if (!attachment->finished) return cupti_is_gone(session) ? std::nullopt : session.fresh_snapshot();
  std::optional<Profile> last = session.snapshot();
  return last && last->process.complete ? last : std::nullopt;
}

}  // namespace
}  // namespace flopstat

// The CUDA driver calls this from cuInit. Whatever happens here, the program goes on.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((visibility("default"))) int InitializeInjection() {
  if (flopstat::attached_pid == 0) flopstat::as_guest(flopstat::attach);
  return 1;
}

// flopstat.h looks this up by name.
extern "C" __attribute__((visibility("default"))) flopstat_status
flopstat_fill_totals(flopstat_totals* totals) {
  using namespace flopstat;
  if (!measuring) return attachment == nullptr ? FLOPSTAT_ABSENT : FLOPSTAT_UNAVAILABLE;
  flopstat_status status = FLOPSTAT_UNAVAILABLE;
  as_guest([&] {
    if (const std::optional<Profile> profile = profile_so_far()) status = fill_totals(*profile, totals);
  });
  return status;
}
