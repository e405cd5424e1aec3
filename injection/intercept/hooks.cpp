#include "intercept/hooks.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <utility>

#include "host/manners.hpp"
#include "host/own_calls.hpp"
#include "intercept/event_hooks.hpp"
#include "intercept/graph_hooks.hpp"
#include "intercept/hook_table.hpp"
#include "intercept/library_calls.hpp"
#include "intercept/memory_hooks.hpp"
#include "intercept/probe_hooks.hpp"
#include "intercept/runtime_watch.hpp"
#include "intercept/torch_profiler.hpp"

namespace flopstat {
namespace {

constexpr std::array<CUpti_CallbackId, 12> launch_calls = {
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
    // No kernel's batch may be open when these run.
    CUPTI_DRIVER_TRACE_CBID_cuLaunch, CUPTI_DRIVER_TRACE_CBID_cuLaunchGrid,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchGridAsync, CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernelMultiDevice,
    CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz};

// A graph made in a batch can stay patched. Each also has a hook of its own.
constexpr std::array<CUpti_CallbackId, 7> graph_building_calls = {
    CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiate,
    CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiate_v2,
    CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags,
    CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams,
    CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithParams_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuGraphExecUpdate,
    CUPTI_DRIVER_TRACE_CBID_cuGraphExecUpdate_v2};

constexpr std::array<CUpti_CallbackId, 4> resource_events = {
    CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
    CUPTI_CBID_RESOURCE_MODULE_LOADED, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING};

struct Hooks {
  // What is done for one driver call, other than a launch.
  struct Entry {
    std::vector<Hook> hooks;  // outermost first
    bool changes_memory = false;
    bool copies = false;
  };

  explicit Hooks(Session& owner) : session(owner), runtime(owner.api()) {}

  Session& session;
  RuntimeWatch runtime;
  std::vector<Entry> by_id;
  // The launches, and the copies that the driver has.
  std::vector<CUpti_CallbackId> heard_while_listening{launch_calls.begin(), launch_calls.end()};
  CUpti_SubscriberHandle subscriber = nullptr;
  std::mutex switching;
  std::atomic<bool> hears_launches = false;
};

// The loaded CUPTI may know more calls than our headers do, or fewer.
std::vector<Hooks::Entry> hooks_by_id(const Api& api, bool with_probes) {
  std::vector<Hook> hooks = state_hooks();
  for (const auto& more :
       {memory_hooks(), event_hooks(), graph_hooks(), with_probes ? probe_hooks() : std::vector<Hook>()})
    hooks.insert(hooks.end(), more.begin(), more.end());
  std::vector<Hooks::Entry> entries(beyond_any_id);
  std::vector<std::string_view> names(beyond_any_id);
  CUpti_CallbackId newest = 0;
  for (CUpti_CallbackId id = 1; id < beyond_any_id; ++id) {
    const char* name = nullptr;
    if (api.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || name == nullptr)
      continue;
    newest = id;
    names[id] = name;
    entries[id].changes_memory = changes_memory(name);
    entries[id].copies = names[id].starts_with("cuMemcpy");
    for (Hook& hook : hooks) {
      if (hook.name != nullptr && std::string_view(name) == hook.name) hook.id = id;
    }
  }
  if (!entries[FLOPSTAT_DRIVER(cuMemcpyHtoD_v2)].changes_memory)
    throw CudaError("cuptiGetCallbackName does not name the driver's calls");
  for (const Hook& hook : hooks) {
    if (hook.is_for == nullptr) {
      if (hook.id <= newest) entries[hook.id].hooks.push_back(hook);
      continue;
    }
    for (CUpti_CallbackId id = 1; id <= newest; ++id) {
      if (hook.is_for(names[id])) entries[id].hooks.push_back(hook);
    }
  }
  return entries;
}

struct ThreadState {
  bool in_launch = false;
  bool in_copy = false;  // has passed the copy gate
  bool own_call_heard = false;
  int cancel_state = 0;  // the program's, during a counted launch
  OpenCall* open_call = nullptr;
  OpenLaunch launch;
  std::uint32_t last_driver_launch = 0;  // its correlation id, which a runtime call shares
};

Hooks* installed = nullptr;
std::atomic<bool> enabled = false;
std::atomic<bool> ever_called = false;
constinit thread_local ThreadState this_thread;

void switch_launch_hooks(Hooks& hooks, bool hears) {
  for (const CUpti_CallbackId id : hooks.heard_while_listening) {
    FLOPSTAT_CHECK(hooks.session.api(), cuptiEnableCallback, hears ? 1 : 0, hooks.subscriber,
                   CUPTI_CB_DOMAIN_DRIVER_API, id);
  }
  hooks.runtime.listen(hears);
  describe_library_calls(hears);
  hooks.hears_launches = hears;
}

void hear_launches(Hooks& hooks, bool hears) {
  const std::scoped_lock lock(hooks.switching);
  if (hooks.hears_launches != hears && hooks.session.is_listening() == hears)
    switch_launch_hooks(hooks, hears);
}

void on_launch(Session& session, CUpti_CallbackId id, const CUpti_CallbackData& call, bool runs_kernels) {
  if (call.callbackSite == CUPTI_API_ENTER) {
    this_thread.last_driver_launch = call.correlationId;
    // Filled in place: copying a struct that was just written stalls the CPU, for a third of the hook's time.
    OpenLaunch& launch = this_thread.launch;
    launch = {.correlation = call.correlationId, .open_call = this_thread.open_call};
    if (LaunchCall kernel; read_launch_call(id, call.functionParams, kernel)) {
      if (session.program().has_green_contexts.load(std::memory_order_relaxed))
        kernel.geometry.multiprocessors = multiprocessors_of(session.api(), kernel.stream);
      session.begin_launch(call, kernel, launch);
      if (launch.decision.probed != nullptr)
        replace_kernel(id, call.functionParams, launch.decision.replacement);
    } else if (const std::optional<GraphCall> graph = read_graph_call(id, call.functionParams)) {
      if (launch.open_call != nullptr) launch.open_call->lose_track();
      session.begin_replay(call, *graph, launch);
    } else {
      if (launch.open_call != nullptr && runs_kernels) launch.open_call->lose_track();
      session.begin_other(call, runs_kernels, launch);
    }
    this_thread.in_launch = true;
    // Such a launch waits in the driver, with the session's lock.
    if (launch.decision.action != Action::trace)
      pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &this_thread.cancel_state);
  } else if (std::exchange(this_thread.in_launch, false)) {
    if (this_thread.launch.decision.action != Action::trace)
      pthread_setcancelstate(this_thread.cancel_state, nullptr);
    session.end_launch(this_thread.launch, *static_cast<const CUresult*>(call.functionReturnValue));
  }
}

void run_hooks(Session& session, std::span<const Hook> its_hooks, const CUpti_CallbackData& call,
               bool failed) {
  const bool returning = call.callbackSite == CUPTI_API_EXIT;
  for (std::size_t index = 0; index < its_hooks.size(); ++index) {
    const Hook& hook = its_hooks[returning ? its_hooks.size() - 1 - index : index];
    Hook::Action action = hook.on_entry;
    if (returning) action = failed ? hook.on_failure : hook.on_success;
    if (action == nullptr) continue;
    const ThreadStateGuard guard;
    action(session, call);
  }
}

void on_driver_call(Hooks& hooks, CUpti_CallbackId id, const CUpti_CallbackData& call) {
  // A counted launch holds the session's lock, and CUPTI may make calls of its own inside it.
  if (this_thread.in_launch &&
      (call.callbackSite == CUPTI_API_ENTER || call.correlationId != this_thread.launch.correlation)) {
    return;
  }
  const bool runs_kernels = std::ranges::find(launch_calls, id) != launch_calls.end();
  if (runs_kernels) {
    if (this_thread.in_launch || hooks.session.is_listening()) {
      on_launch(hooks.session, id, call, true);
    } else if (call.callbackSite == CUPTI_API_ENTER && read_graph_call(id, call.functionParams)) {
      hooks.session.pass_replay();
    }
    return;
  }
  const bool builds_graph = std::ranges::find(graph_building_calls, id) != graph_building_calls.end();
  const bool returning = call.callbackSite == CUPTI_API_EXIT;
  if (builds_graph && returning) on_launch(hooks.session, id, call, false);
  const bool failed = returning && *static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS;
  if (failed) hooks.runtime.driver_call_failed(id);
  const Hooks::Entry& entry = hooks.by_id[id];
  if (entry.changes_memory && std::exchange(this_thread.in_copy, !returning) == returning) {
    CopyGate& gate = hooks.session.program().copies;
    returning ? gate.leave() : gate.enter();
  }
  if (entry.copies && !returning) hooks.session.before_copy();
  run_hooks(hooks.session, entry.hooks, call, failed);
  // A capture has begun.
  if (!hooks.hears_launches && hooks.session.is_listening()) hear_launches(hooks, true);
  // After its hooks, which may wait until no such call is under way.
  if (builds_graph && !returning) on_launch(hooks.session, id, call, false);
}

void on_runtime_launch(Hooks& hooks, const CUpti_CallbackData& call) {
  if (call.callbackSite != CUPTI_API_EXIT || this_thread.in_launch) return;
  // The runtime numbers its errors as the driver does, and adds some.
  const int error = *static_cast<const int*>(call.functionReturnValue);
  if (error == 0) {
    hooks.runtime.launch_succeeded();
  } else if (call.correlationId != this_thread.last_driver_launch) {
    hooks.session.add_failure(call.symbolName != nullptr ? call.symbolName : "",
                              hooks.session.api().error_name(static_cast<CUresult>(error)));
  }
}

// These also arrive from inside our own calls, with the session's lock held.
void on_resource(Session& session, CUpti_CallbackId id, const CUpti_ResourceData& resource) {
  Program& program = session.program();
  if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    const auto& module = *static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor);
    if (module.pCubin == nullptr || CubinStore::OwnLoad::is_under_way()) return;
    const ThreadStateGuard guard;
    const std::span image = std::as_bytes(std::span(module.pCubin, module.cubinSize));
    CubinStore::note_load(module.moduleId);
    try {
      sass::ElfFile file = sass::ElfFile::read_from(image);
      program.code.add_module(file);
      if (session.uses_probes())
        program.cubins.add(module.moduleId, resource.context, std::move(file),
                           this_thread.open_call != nullptr);
    } catch (const std::out_of_range&) {
      log_line("a module is unreadable, so its kernels stay unknown");
    }
    return;
  }
  if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING && resource.resourceDescriptor != nullptr)
    program.cubins.remove(
        static_cast<const CUpti_ModuleResourceData*>(resource.resourceDescriptor)->moduleId);
  if (OwnCalls::are_under_way() || this_thread.in_launch) return;
  if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    ++program.module_unloads;
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    ++program.contexts;
  } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    session.forget_context(resource.context);
  }
}

void on_callback(void* user_data, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                 const void* data) noexcept {
  if (!enabled.load(std::memory_order_acquire)) return;
  Hooks& hooks = *static_cast<Hooks*>(user_data);
  try {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      on_resource(hooks.session, id, *static_cast<const CUpti_ResourceData*>(data));
      return;
    }
    if (!ever_called.load(std::memory_order_relaxed)) ever_called = true;
    if (OwnCalls::are_under_way()) {
      this_thread.own_call_heard = true;
      return;
    }
    const OwnCalls own;
    const auto& call = *static_cast<const CUpti_CallbackData*>(data);
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) on_driver_call(hooks, id, call);
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) on_runtime_launch(hooks, call);
  } catch (const std::exception& error) {
    static std::atomic<bool> warned = false;
    if (!warned.exchange(true)) warn(error.what());
  }
}

int on_library_call(const Call& call, const std::function<int()>& make_call) {
  OpenCall open_call(call);
  const std::unique_ptr<OpenCall*, void (*)(OpenCall**)> scope(&(this_thread.open_call = &open_call),
                                                               [](OpenCall** open) { *open = nullptr; });
  const int status = make_call();
  if (status != 0) open_call.lose_track();
  if (enabled) run_unnoticed([&] { installed->session.end_call(open_call); });
  return status;
}

// A CUPTI that is newer than the driver names calls that the driver lacks, and refuses to hook them.
bool enable_if_the_driver_has(const Hooks& hooks, CUpti_CallbackId id) {
  const Api& api = hooks.session.api();
  const CUptiResult result = api.cuptiEnableCallback(1, hooks.subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
  if (result == CUPTI_SUCCESS) return true;
  const char* name = nullptr;
  const bool is_named =
      api.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) == CUPTI_SUCCESS && name != nullptr;
  const bool is_absent = !is_named || dlsym(api.driver, name) == nullptr;
  dlerror();  // ours is not the program's
  if (result != CUPTI_ERROR_INVALID_PARAMETER || !is_absent)
    api.check(result, ("cuptiEnableCallback for " + (is_named ? name : std::to_string(id))).c_str());
  return false;
}

// With a hook missing, a count could be wrong or a launch could hang, so it is all of them or none.
void enable_all(Hooks& hooks) {
  const Api& api = hooks.session.api();
  const auto enable = [&](CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    FLOPSTAT_CHECK(api, cuptiEnableCallback, 1, hooks.subscriber, domain, id);
  };
  hooks.by_id = hooks_by_id(api, hooks.session.uses_probes());
  const bool may_replay = !hooks.session.settings().on_demand;
  for (CUpti_CallbackId id = 1; id < hooks.by_id.size(); ++id) {
    const Hooks::Entry& entry = hooks.by_id[id];
    const bool is_wanted = !entry.hooks.empty() || entry.copies || (entry.changes_memory && may_replay);
    if (is_wanted && enable_if_the_driver_has(hooks, id) && entry.copies)
      hooks.heard_while_listening.push_back(id);
  }
  enable(CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuDriverGetVersion);
  hooks.runtime.start(hooks.subscriber);
  switch_launch_hooks(hooks, hooks.session.is_listening());
  for (const CUpti_CallbackId id : resource_events) enable(CUPTI_CB_DOMAIN_RESOURCE, id);
}

}  // namespace

void install_hooks(Session& session) {
  const Api& api = session.api();
  static auto* const hooks = new Hooks(session);
  FLOPSTAT_CHECK(api, cuptiSubscribe, &hooks->subscriber, on_callback, hooks);
  try {
    enable_all(*hooks);
    session.start_tracing();
  } catch (const CudaError&) {
    api.cuptiUnsubscribe(hooks->subscriber);  // so that the program's own profiler can have it
    throw;
  }
  installed = hooks;
  if (session.settings().count != CountMode::off) intercept_library_calls(on_library_call);
  // A counting run has tracing off.
  if (!session.settings().plan) share_with_torch_profiler(session);
  enabled = true;
}

void hear_launches(bool hears) { hear_launches(*installed, hears); }

bool hooks_have_gone_quiet(const Api& api) {
  // None is called until cuInit has ended, which can take seconds.
  const bool were_called = ever_called;
  const OwnCalls own;
  this_thread.own_call_heard = false;
  int version = 0;
  api.cuDriverGetVersion(&version);
  return were_called && !this_thread.own_call_heard;
}

void disable_hooks() {
  enabled = false;
  stop_intercepting_calls();
}

}  // namespace flopstat
