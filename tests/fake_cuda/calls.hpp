// Runs a driver function between CUPTI's entry and exit callbacks.
#pragma once

#include "machine.hpp"

namespace fake {

template <class Body>
CUresult call(CUpti_CallbackId id, const void* parameters, const Body& body,
              CUpti_CallbackDomain domain = CUPTI_CB_DOMAIN_DRIVER_API, bool locked = true) {
  Machine& state = machine();
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data{};
  data.callbackSite = CUPTI_API_ENTER;
  data.functionParams = parameters;
  data.functionReturnValue = &result;
  data.context = state.context;
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel)
    data.symbolName = function_of(static_cast<const cuLaunchKernel_params*>(parameters)->f).name.c_str();
  data.correlationId = ++state.last_correlation;
  ++calls_entered;
  state.notify(domain, id, &data);
  {
    std::unique_lock lock(state.mutex, std::defer_lock);
    if (locked) lock.lock();
    result = body(data.correlationId);
  }
  data.callbackSite = CUPTI_API_EXIT;
  state.notify(domain, id, &data);
  --calls_entered;
  return result;
}

// The entry callback may change `parameters`.
#define CALL(function, body, ...)            \
  function##_params parameters{__VA_ARGS__}; \
  return fake::call(CUPTI_DRIVER_TRACE_CBID_##function, &parameters, body)

inline auto succeeding(auto action) {
  return [action](std::uint32_t) {
    action();
    return CUDA_SUCCESS;
  };
}

}  // namespace fake
