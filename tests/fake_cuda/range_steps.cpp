#include "range_steps.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <functional>
#include <iostream>
#include <vector>

#include "flopstat/flopstat.h"

namespace {

// An underscore stands for a space, and # for a number that no name had before.
std::string name_of(const Step& step) {
  static int number = 0;
  std::string name = step.text("name", "");
  std::ranges::replace(name, '_', ' ');
  if (const std::size_t place = name.find('#'); place != std::string::npos)
    name.replace(place, 1, std::to_string(number++));
  return name;
}

nvtxDomainHandle_t domain_of(const Step& step) {
  return step.settings.contains("domain") ? nvtxDomainCreateA(step.text("domain", "").c_str()) : nullptr;
}

// Calls whichever form the step's `api` names.
auto open_range(const Step& step, auto narrow, auto wide, auto extended, auto in_domain) {
  const std::string api = step.text("api", step.settings.contains("domain") ? "ex" : "narrow");
  const std::string name = name_of(step);
  const std::wstring wide_name = std::wstring(name.begin(), name.end()) + L"\u00e9\u20ac\U0001f600";
  if (api == "narrow") return narrow(name.c_str());
  if (api == "null") return narrow(nullptr);
  if (api == "wide") return wide(wide_name.c_str());
  nvtxEventAttributes_t attributes{.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = name.c_str();
  if (api == "registered") {
    attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    attributes.message.registered = nvtxDomainRegisterStringA(domain_of(step), name.c_str());
  }
  return step.settings.contains("domain") ? in_domain(domain_of(step), &attributes) : extended(&attributes);
}

void say_totals(const Step& step) {
  flopstat_totals totals = FLOPSTAT_TOTALS_INIT;
  totals.size = step.number("size", totals.size);
  totals.fp32 = -1;
  const flopstat_status status = flopstat_read_totals(&totals);
  std::cout.precision(17);
  std::cout << "status " << status << "\nsize " << totals.size << "\nlaunches " << totals.launches
            << "\ngpu_seconds " << totals.gpu_seconds << "\ncounted_fraction " << totals.counted_fraction
            << "\ndram_bytes " << totals.dram_bytes << "\nfp32 " << totals.fp32 << "\ntensor_bf16 "
            << totals.tensor_bf16 << '\n';
}

}  // namespace

bool run_range_step(const Step& step) {
  static std::vector<nvtxRangeId_t> started;
  const std::map<std::string, std::function<void()>> verbs = {
      {"push",
       [&] { open_range(step, nvtxRangePushA, nvtxRangePushW, nvtxRangePushEx, nvtxDomainRangePushEx); }},
      {"pop",
       [&] { step.settings.contains("domain") ? nvtxDomainRangePop(domain_of(step)) : nvtxRangePop(); }},
      {"begin",
       [&] {
         started.push_back(
             open_range(step, nvtxRangeStartA, nvtxRangeStartW, nvtxRangeStartEx, nvtxDomainRangeStartEx));
       }},
      {"end", [&] { nvtxRangeEnd(started.at(step.number("id", started.size() - 1))); }},
      {"totals", [&] { say_totals(step); }},
  };
  const auto verb = verbs.find(step.verb);
  if (verb != verbs.end()) verb->second();
  return verb != verbs.end();
}
