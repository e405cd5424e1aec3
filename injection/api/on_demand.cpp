// What python/flopstat calls. Each function gives null, or a sentence on why it failed.
#include <cstdlib>
#include <thread>

#include "api/attachment.hpp"
#include "common/output_choice.hpp"
#include "common/profile_folder.hpp"
#include "host/environment.hpp"
#include "intercept/hooks.hpp"

namespace flopstat {
namespace {

struct OnDemand {
  Session* session = nullptr;
  std::string problem;  // why it can measure no more
  std::timed_mutex turn;
  bool is_started = false;
  bool is_exiting = false;
  int stopped_ticks = 0;
};

OnDemand& state() {
  static auto* const only = new OnDemand;
  return *only;
}

void tick(OnDemand& all) {
  // Counters that a busy GPU kept are given back meanwhile.
  constexpr int ticks_after_a_stop = 25;
  Session& session = *all.session;
  all.stopped_ticks =
      session.has_listened() || all.is_started ? 0 : std::min(all.stopped_ticks + 1, ticks_after_a_stop);
  if (watch_counted_launch(session) || all.stopped_ticks == ticks_after_a_stop || cupti_is_gone(session))
    return;
  session.tick();
  const Program& program = session.program();
  // By then, a thread that had entered a launch's hook has been counted.
  if (all.stopped_ticks >= 2 && program.is_quiet() && program.copies.is_empty()) hear_launches(false);
}

void look_after_session(Session& session) {
  OnDemand& all = state();
  while (true) {
    std::this_thread::sleep_for(tick_period);
    follow_libraries(session);
    const std::scoped_lock turn(all.turn);
    if (all.is_exiting) return;
    tick(all);
  }
}

// Keeps our thread out of CUDA while that ends.
void at_exit() {
  as_guest([] {
    OnDemand& all = state();
    const std::unique_lock turn(all.turn, std::chrono::seconds(10));
    all.is_exiting = true;
    if (turn && all.is_started && !cupti_is_gone(*all.session)) all.session->finish();
  });
}

void attach(OnDemand& all) {
  attached_pid = getpid();
  Settings settings = settings_from_environment();
  settings.on_demand = true;
  settings.replay = ReplayMode::never;  // it needs to know all the memory and streams
  settings.filters.from_start = true;
  settings.filters.launch_skip = 0;
  ProcessRecord process = describe_this_process("", {});
  try {
    all.session = &open_session(settings, process);
  } catch (const CudaError& error) {
    all.problem = error.what();
    return;
  }
  follow_libraries(*all.session);
  if (std::atexit(at_exit) != 0) warn("cannot register an exit handler");
  start_helper_thread([&session = *all.session] { as_guest([&] { look_after_session(session); }); });
}

void check_can_switch(Session& session) {
  if (cupti_is_gone(session)) throw std::runtime_error("another profiler has shut CUPTI down");
  // Waiting for the GPU would end the capture.
  if (session.has_open_captures()) throw std::runtime_error("a CUDA graph is being captured");
}

void start(OnDemand& all) {
  check_can_switch(*all.session);
  if (all.is_started) throw std::runtime_error("another profile of this process has not been stopped");
  all.session->start();
  all.is_started = true;
  hear_launches(true);
}

// False if kernels are still running.
bool stop(OnDemand& all, const char* folder, double patience, bool forced) {
  check_can_switch(*all.session);
  std::optional<Profile> profile = all.session->stop(patience, forced);
  if (!profile) return false;
  all.is_started = false;
  add_names(*all.session, *profile);
  const HarmlessWrites harmless;
  const std::optional<Claim> claim = claim_output({folder}, {}, false);
  if (!claim) throw std::runtime_error(std::string(folder) + " holds a profile already");
  profile->process.job = claim->job;
  replace_file(claim->folder / new_process_name(std::vector{claim->folder}), serialize(*profile));
  return true;
}

template <class Step>
const char* attempt(const Step& step) noexcept {
  static thread_local std::array<char, 1024> message;
  if (attached_pid != 0 && attached_pid != getpid()) return "CUDA cannot be used in a forked process";
  const ThreadStateGuard guard;
  const OwnCalls own;
  try {
    OnDemand& all = state();
    // Outside the turn, since it may wait for a library's constructor.
    if (all.session != nullptr) follow_libraries(*all.session);
    const std::scoped_lock turn(all.turn);
    if (attached_pid == 0) attach(all);
    if (!all.problem.empty()) throw std::runtime_error(all.problem);
    if (all.session == nullptr)
      throw std::runtime_error("this process is under the flopstat command already");
    step(all);
    return nullptr;
  } catch (const std::exception& error) {
    message.at(std::string_view(error.what()).copy(message.data(), message.size() - 1)) = 0;
    return message.data();
  }
}

}  // namespace
}  // namespace flopstat

extern "C" {

// After cuInit.
[[gnu::visibility("default")]] const char* flopstat_attach() {
  return flopstat::attempt([](flopstat::OnDemand&) {});
}

[[gnu::visibility("default")]] const char* flopstat_start() { return flopstat::attempt(flopstat::start); }

// Writes the profile in an empty folder. Until `has_stopped`, call it again.
[[gnu::visibility("default")]] const char* flopstat_stop(const char* folder, double patience, bool forced,
                                                         bool* has_stopped) {
  return flopstat::attempt(
      [&](flopstat::OnDemand& all) { *has_stopped = flopstat::stop(all, folder, patience, forced); });
}
}
