#pragma once

#include <string_view>
#include <vector>

#include "session/session.hpp"

#define FLOPSTAT_DRIVER(function) CUPTI_DRIVER_TRACE_CBID_##function

namespace flopstat {

inline constexpr CUpti_CallbackId beyond_any_id = 2048;

// What to do when the program makes one driver call.
struct Hook {
  using Action = void (*)(Session&, const CUpti_CallbackData&);

  CUpti_CallbackId id = 0;
  Action on_entry = nullptr;
  Action on_success = nullptr;
  Action on_failure = nullptr;
  const char* name = nullptr;  // in place of the id, for a call that only newer CUPTIs know
  bool (*is_for)(std::string_view name) = nullptr;  // in place of either, for a family of calls
};

template <class Parameters>
const Parameters& parameters(const CUpti_CallbackData& call) {
  return *static_cast<const Parameters*>(call.functionParams);
}

// The calls that change the program's streams, captures, contexts and selection, or read results back.
std::vector<Hook> state_hooks();

}  // namespace flopstat
