#include "intercept/torch_profiler.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "host/imports.hpp"
#include "host/manners.hpp"
#include "host/own_calls.hpp"
#include "stacks/library_code.hpp"

namespace flopstat {
namespace {

Session* the_session = nullptr;
pid_t owner = 0;

template <class Step>
CUptiResult for_torch(const Step& step) noexcept {
  // A forked child may have inherited any lock.
  CUptiResult result = CUPTI_ERROR_NOT_INITIALIZED;
  const OwnCalls own;
  if (getpid() == owner) run_unnoticed([&] { result = step(*the_session); });
  return result;
}

// It is never called back. PyTorch needs that only to shut CUPTI down.
CUptiResult subscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc /*callback*/, void* /*data*/) {
  *subscriber = reinterpret_cast<CUpti_SubscriberHandle>(&owner);
  return CUPTI_SUCCESS;
}

// With TEARDOWN_CUPTI=1, PyTorch would otherwise wait for a callback.
CUptiResult enable_domain(std::uint32_t enable, CUpti_SubscriberHandle /*subscriber*/,
                          CUpti_CallbackDomain /*domain*/) {
  return enable != 0 ? CUPTI_ERROR_NOT_SUPPORTED : CUPTI_SUCCESS;
}

template <class... Arguments>
CUptiResult ignore(Arguments... /*arguments*/) {
  return CUPTI_SUCCESS;
}

template <class... Arguments>
void* ignoring(CUptiResult (* /*function*/)(Arguments...)) {
  return reinterpret_cast<void*>(ignore<Arguments...>);
}

CUptiResult register_callbacks(CUpti_BuffersCallbackRequestFunc request,
                               CUpti_BuffersCallbackCompleteFunc complete) {
  return for_torch([&](Session& session) {
    // Registered now, it runs before PyTorch frees its buffers.
    static const bool ends_in_time = std::atexit([] {
                                       for_torch([](Session& ending) {
                                         ending.shared_trace().set_callbacks(nullptr, nullptr);
                                         return CUPTI_SUCCESS;
                                       });
                                     }) == 0;
    if (!ends_in_time || request == nullptr || complete == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
    session.shared_trace().set_callbacks(request, complete);
    return CUPTI_SUCCESS;
  });
}

CUptiResult register_clock(CUpti_TimestampCallbackFunc clock) {
  return for_torch([&](Session& session) {
    session.shared_trace().set_clock(clock);
    return CUPTI_SUCCESS;
  });
}

template <bool is_wanted>
CUptiResult switch_kind(CUpti_ActivityKind kind) {
  return for_torch([&](Session& session) { return session.switch_shared_kind(kind, is_wanted); });
}

CUptiResult flush(std::uint32_t flags) {
  return for_torch([&](Session& session) {
    session.flush_shared((flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) != 0);
    return CUPTI_SUCCESS;
  });
}

void* stand_in_for(const Import& import) {
#define FLOPSTAT_IGNORED(function)               \
  {                                              \
    #function, ignoring(decltype(&(function)){}) \
  }
  static const auto* const stand_ins = new std::map<std::string, void*>{
      {"cuptiSubscribe", reinterpret_cast<void*>(subscribe)},
      {"cuptiEnableDomain", reinterpret_cast<void*>(enable_domain)},
      {"cuptiActivityRegisterCallbacks", reinterpret_cast<void*>(register_callbacks)},
      {"cuptiActivityRegisterTimestampCallback", reinterpret_cast<void*>(register_clock)},
      {"cuptiActivityEnable", reinterpret_cast<void*>(switch_kind<true>)},
      {"cuptiActivityDisable", reinterpret_cast<void*>(switch_kind<false>)},
      {"cuptiActivityFlushAll", reinterpret_cast<void*>(flush)},
      FLOPSTAT_IGNORED(cuptiActivitySetAttribute),
      FLOPSTAT_IGNORED(cuptiEnableCallback),
      FLOPSTAT_IGNORED(cuptiFinalize),
      FLOPSTAT_IGNORED(cuptiUnsubscribe)};
#undef FLOPSTAT_IGNORED
  if (!holds_torch_operators(import.importer)) return nullptr;
  if (const auto found = stand_ins->find(import.name); found != stand_ins->end()) return found->second;
  // PyTorch's own CUPTI may be another than the one that makes the records.
  return import.name.starts_with("cuptiActivity") ? dlsym(the_session->api().cupti, import.name.c_str())
                                                  : nullptr;
}

}  // namespace

void share_with_torch_profiler(Session& session) {
  the_session = &session;
  owner = getpid();
  add_redirection({[](std::string_view name) { return name.starts_with("cupti"); }, stand_in_for});
}

}  // namespace flopstat
