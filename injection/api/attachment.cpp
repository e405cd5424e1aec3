#include "api/attachment.hpp"

#include <pthread.h>

#include <thread>
#include <utility>

#include "common/symbols.hpp"
#include "common/typed_text.hpp"
#include "host/environment.hpp"
#include "host/imports.hpp"
#include "intercept/hooks.hpp"
#include "output/source_export.hpp"

namespace flopstat {
namespace {

void warn_of_stall(const Kernel& kernel) {
  const std::string name = without_parameters(demangle(kernel.symbol));
  const std::string flag =
      kernel.is_graph ? "--count off" : "--skip-kernel " + name.substr(0, name.find_first_of("<({ "));
  warn("still counting " + name +
       ", which runs up to 40 times slower meanwhile. If it waits for the host or another kernel, run again "
       "with " +
       flag);
}

}  // namespace

Session& open_session(const Settings& settings, ProcessRecord& process) {
  if (const std::string_view log = environment(variable::log); !log.empty()) start_log(with_home(log));
  offer_library_to_nvtx();
  static const Api* const api = new Api(Api::load(settings.counts_kernels() && settings.counters));
  process.cupti = api->cupti_path;
  log_line("flopstat " FLOPSTAT_VERSION " uses ", api->cupti_path, ", version ", api->cupti_version);
  static auto* const session = new Session(*api, settings, process);
  install_hooks(*session);
  pthread_atfork(nullptr, nullptr, disable_hooks);
  return *session;
}

void follow_libraries(Session& session) {
  redirect_imports();
  session.stacks().look_for_torch();
}

void add_names(Session& session, Profile& profile) {
  static auto* const digests = new SourceDigests;
  session.stacks().name_stacks(profile);
  digests->fill_in(profile);
}

// One call can go unheard while another thread's launch is being counted.
bool cupti_is_gone(const Session& session) {
  if (!hooks_have_gone_quiet(session.api())) return false;
  std::this_thread::sleep_for(tick_period);
  return session.blocking().kernel() == nullptr && hooks_have_gone_quiet(session.api());
}

bool watch_counted_launch(const Session& session) {
  constexpr std::chrono::seconds stall{10};
  static const Kernel* warned_of = nullptr;
  const Kernel* blocking = session.blocking().kernel();
  if (blocking != nullptr && session.blocking().time_so_far() > stall &&
      std::exchange(warned_of, blocking) != blocking)
    warn_of_stall(*blocking);
  return blocking != nullptr;
}

}  // namespace flopstat
