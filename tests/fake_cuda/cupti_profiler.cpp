// CUPTI's host and range profiler functions. A config image is the address of its list of metrics.
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>
#include <fcntl.h>
#include <sys/file.h>

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <limits>
#include <sstream>
#include <thread>
#include <utility>

#include "common/chips.hpp"
#include "machine.hpp"

#define CUPTI_CALL FAKE_CALL(CUPTI_ERROR_UNKNOWN)

struct CUpti_Profiler_Host_Object {
  std::vector<std::string> metrics;
  std::set<std::string> listed;
  std::vector<const char*> listing;
};

namespace {

bool initialized = false;

const char* chip_name() {
  const char* chosen = std::getenv("FAKE_CHIP");
  return chosen != nullptr ? chosen : "GH100";
}

bool is_named_by(const char* variable, std::string_view metric) {
  const char* part = std::getenv(variable);
  return part != nullptr && metric.find(part) != std::string_view::npos;
}

// tests/cupti shows that the real one has these. A chip that flopstat does not know is like an A10.
std::set<std::string> metrics_of_chip() {
  const flopstat::Chip* chip = flopstat::find_chip(chip_name(), flopstat::Instructions::all);
  std::set<std::string> names;
  for (const flopstat::Pass& pass : (chip != nullptr ? chip : flopstat::find_chip("GA102"))->passes) {
    for (const flopstat::Metric& metric : pass) names.insert(metric.name.substr(0, metric.name.find('.')));
  }
  if (const char* more = std::getenv("FAKE_LISTED")) {
    std::istringstream words(more);
    for (std::string word; words >> word;) names.insert(word);
  }
  std::erase_if(names, [](const std::string& name) { return is_named_by("FAKE_UNLISTED", name); });
  return names;
}

const std::vector<std::string>& metrics_of(const std::uint8_t* image) {
  CUpti_Profiler_Host_Object* host = nullptr;
  std::memcpy(static_cast<void*>(&host), image, sizeof(void*));
  return host->metrics;
}

int shared_counters() {
  const char* path = std::getenv("FAKE_COUNTERS");
  static const int file = path != nullptr ? open(path, O_RDONLY | O_CREAT, S_IRWXU) : -1;
  return file;
}

bool take_counters(fake::Machine& state) {
  for (const auto& [context, other] : state.profilers) {
    if (other != nullptr && other->holds_counters &&
        state.devices.at(context) == state.devices.at(state.current()))
      fake::die("a second context asked for the counters, which spoils the first one's counts");
  }
  if (fake::trap("busy") || (shared_counters() >= 0 && flock(shared_counters(), LOCK_EX | LOCK_NB) != 0))
    return false;
  if (const char* log = std::getenv("FAKE_EPOCHS"))
    std::ofstream(log, std::ios::app) << state.launches << '\n';
  return true;
}

}  // namespace

CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params* /*params*/) {
  CUPTI_CALL;
  if (!state.initialized) return CUPTI_ERROR_NOT_INITIALIZED;
  if (fake::trap("denied")) return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
  initialized = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* params) {
  CUPTI_CALL;
  params->pChipName = fake::trap("unknown_chip") ? "GZ900" : chip_name();
  return initialized ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_INITIALIZED;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params* params) {
  CUPTI_CALL;
  if (fake::trap("unknown_chip")) return CUPTI_ERROR_NOT_SUPPORTED;
  params->pHostObject = new CUpti_Profiler_Host_Object{.listed = metrics_of_chip()};
  // As from 13.2 on.
  std::memset(reinterpret_cast<char*>(params) + params->structSize, 0, sizeof(void*));
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetBaseMetrics(CUpti_Profiler_Host_GetBaseMetrics_Params* params) {
  CUPTI_CALL;
  CUpti_Profiler_Host_Object& host = *params->pHostObject;
  for (const std::string& name : host.listed) host.listing.push_back(name.c_str());
  params->ppMetricNames = host.listing.data();
  params->numMetrics = host.listing.size();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params* params) {
  CUPTI_CALL;
  delete params->pHostObject;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params* params) {
  CUPTI_CALL;
  params->pHostObject->metrics.assign(params->ppMetricNames, params->ppMetricNames + params->numMetrics);
  for (const std::string& name : params->pHostObject->metrics) {
    if (!params->pHostObject->listed.contains(name.substr(0, name.find('.'))) ||
        is_named_by("FAKE_REFUSED", name))
      return CUPTI_ERROR_INVALID_PARAMETER;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetConfigImageSize(CUpti_Profiler_Host_GetConfigImageSize_Params* params) {
  CUPTI_CALL;
  params->configImageSize = sizeof(void*);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetConfigImage(CUpti_Profiler_Host_GetConfigImage_Params* params) {
  CUPTI_CALL;
  std::memcpy(params->pConfigImage, static_cast<void*>(&params->pHostObject), sizeof(void*));
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params* params) {
  CUPTI_CALL;
  params->numOfPasses = fake::passes_for(metrics_of(params->pConfigImage));
  for (const std::string& name : metrics_of(params->pConfigImage))
    params->numOfPasses += is_named_by("FAKE_TWO_PASSES", name) ? 1 : 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* params) {
  CUPTI_CALL;
  fake::Values& values = state.profiler()->decoded.at(params->rangeIndex);
  const bool spoiled = state.profiler()->spoiled || fake::trap("nan");
  for (std::size_t i = 0; i < params->numMetrics; ++i) {
    params->pMetricValues[i] = spoiled || is_named_by("FAKE_NAN", params->ppMetricNames[i])
                                   ? std::numeric_limits<double>::quiet_NaN()
                                   : values[params->ppMetricNames[i]];
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerEnable(CUpti_RangeProfiler_Enable_Params* params) {
  CUPTI_CALL;
  if (state.profiler() != nullptr) return CUPTI_ERROR_INVALID_OPERATION;
  state.profiler() = new fake::Profiler;
  params->pRangeProfilerObject = reinterpret_cast<CUpti_RangeProfiler_Object*>(state.profiler());
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerDisable(CUpti_RangeProfiler_Disable_Params* /*params*/) {
  CUPTI_CALL;
  if (!state.advance()) fake::die("the profiler was disabled behind a kernel that cannot end");
  if (state.profiler()->holds_counters) flock(shared_counters(), LOCK_UN);
  delete std::exchange(state.profiler(), nullptr);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerGetCounterDataSize(CUpti_RangeProfiler_GetCounterDataSize_Params* params) {
  CUPTI_CALL;
  params->counterDataSize = params->maxNumOfRanges;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerCounterDataImageInitialize(
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params* /*params*/) {
  CUPTI_CALL;
  state.profiler()->decoded.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerSetConfig(CUpti_RangeProfiler_SetConfig_Params* params) {
  CUPTI_CALL;
  fake::Profiler& profiler = *state.profiler();
  const std::vector<std::string>& metrics = metrics_of(params->pConfig);
  if (profiler.mode != CUPTI_Replay_INVALID) {
    if (profiler.mode != params->replayMode) fake::die("a second replay mode was set on one profiler object");
    profiler.spoiled |= metrics != profiler.metrics;
  }
  profiler.spoiled |= params->replayMode == CUPTI_UserReplay && fake::passes_for(metrics) > 1;
  profiler.metrics = metrics;
  profiler.mode = params->replayMode;
  profiler.user_ranges = params->range == CUPTI_UserRange;
  profiler.max_ranges = params->maxRangesPerPass;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStart(CUpti_RangeProfiler_Start_Params* /*params*/) {
  CUPTI_CALL;
  state.capture_invalidated |= !state.captures.empty();
  if (fake::trap("slow_counters")) std::this_thread::sleep_for(std::chrono::milliseconds(300));
  if (fake::trap("full")) return CUPTI_ERROR_UNKNOWN;
  if (!state.profiler()->holds_counters && !take_counters(state)) return CUPTI_ERROR_HARDWARE_BUSY;
  state.profiler()->holds_counters = state.profiler()->started = true;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerStop(CUpti_RangeProfiler_Stop_Params* /*params*/) {
  CUPTI_CALL;
  state.capture_invalidated |= !state.captures.empty();
  state.profiler()->started = false;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerPushRange(CUpti_RangeProfiler_PushRange_Params* /*params*/) {
  CUPTI_CALL;
  if (!state.profiler()->user_ranges || !state.profiler()->started) return CUPTI_ERROR_INVALID_OPERATION;
  state.profiler()->in_range = true;
  if (!fake::trap("no_ranges")) state.profiler()->collected.emplace_back();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerPopRange(CUpti_RangeProfiler_PopRange_Params* /*params*/) {
  CUPTI_CALL;
  state.profiler()->in_range = false;
  return CUPTI_SUCCESS;
}

// Ranges pile up in the counter data until it is initialised again.
CUptiResult cuptiRangeProfilerDecodeData(CUpti_RangeProfiler_DecodeData_Params* params) {
  CUPTI_CALL;
  fake::Profiler& profiler = *state.profiler();
  for (const fake::Values& range : std::exchange(profiler.collected, {})) {
    if (profiler.decoded.size() < profiler.max_ranges) {
      profiler.decoded.push_back(range);
    } else {
      ++params->numOfRangeDropped;
    }
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiRangeProfilerGetCounterDataInfo(CUpti_RangeProfiler_GetCounterDataInfo_Params* params) {
  CUPTI_CALL;
  params->numTotalRanges = state.profiler()->decoded.size();
  return CUPTI_SUCCESS;
}
