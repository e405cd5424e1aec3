#include "counting/counters/range_profiler.hpp"

namespace flopstat {

RangeProfiler::RangeProfiler(const Api& api, CUcontext context, const std::string& chip_name,
                             const Chip& chip, CounterConfig config)
    : api_(api), config_(config), image_(api, chip_name, chip, config.passes) {
  // Without replay, a config of several passes moves on by one in each batch, whatever is asked.
  if (!config.replay && image_.hardware_passes() != 1)
    throw PassRefused(first_of(config.passes), "this CUPTI cannot read them in one pass");

  FLOPSTAT_PARAMS(CUpti_RangeProfiler_Enable_Params, enable);
  enable.ctx = context;
  FLOPSTAT_CHECK(api_, cuptiRangeProfilerEnable, &enable);
  object_ = {enable.pRangeProfilerObject, [&api](CUpti_RangeProfiler_Object* object) {
               FLOPSTAT_PARAMS(CUpti_RangeProfiler_Disable_Params, disable);
               disable.pRangeProfilerObject = object;
               api.cuptiRangeProfilerDisable(&disable);
             }};

  FLOPSTAT_PARAMS(CUpti_RangeProfiler_GetCounterDataSize_Params, size);
  size.pRangeProfilerObject = object_.get();
  size.pMetricNames = image_.metric_names().data();
  size.numMetrics = image_.metric_names().size();
  size.maxNumOfRanges = config.capacity();
  size.maxNumRangeTreeNodes = static_cast<std::uint32_t>(config.capacity());
  FLOPSTAT_CHECK(api_, cuptiRangeProfilerGetCounterDataSize, &size);
  data_.resize(size.counterDataSize);
}

void RangeProfiler::start() {
  clear_data();
  if (!configured_) configure();
  FLOPSTAT_PARAMS(CUpti_RangeProfiler_Start_Params, start);
  start.pRangeProfilerObject = object_.get();
  FLOPSTAT_CHECK(api_, cuptiRangeProfilerStart, &start);
  if (!config_.whole_graph) return;
  FLOPSTAT_PARAMS(CUpti_RangeProfiler_PushRange_Params, push);
  push.pRangeProfilerObject = object_.get();
  push.pRangeName = "graph";
  FLOPSTAT_CHECK(api_, cuptiRangeProfilerPushRange, &push);
}

std::vector<Sample> RangeProfiler::stop(std::size_t launches) {
  if (config_.whole_graph) {
    FLOPSTAT_PARAMS(CUpti_RangeProfiler_PopRange_Params, pop);
    pop.pRangeProfilerObject = object_.get();
    FLOPSTAT_CHECK(api_, cuptiRangeProfilerPopRange, &pop);
  }
  FLOPSTAT_PARAMS(CUpti_RangeProfiler_Stop_Params, stop);
  stop.pRangeProfilerObject = object_.get();
  FLOPSTAT_CHECK(api_, cuptiRangeProfilerStop, &stop);
  if (config_.whole_graph && launches == 0) return {};  // the launch failed, and the range is empty

  FLOPSTAT_PARAMS(CUpti_RangeProfiler_DecodeData_Params, decode);
  decode.pRangeProfilerObject = object_.get();
  FLOPSTAT_CHECK(api_, cuptiRangeProfilerDecodeData, &decode);

  FLOPSTAT_PARAMS(CUpti_RangeProfiler_GetCounterDataInfo_Params, info);
  info.pCounterDataImage = data_.data();
  info.counterDataImageSize = data_.size();
  FLOPSTAT_CHECK(api_, cuptiRangeProfilerGetCounterDataInfo, &info);
  // Ranges are only numbered, so one too many or too few would give every later launch another's counts.
  if (info.numTotalRanges != launches || decode.numOfRangeDropped != 0) {
    throw CudaError("CUPTI gave " + std::to_string(info.numTotalRanges) + " results for " +
                    std::to_string(launches) + " launches; another process may hold the counters");
  }

  std::vector<Sample> samples;
  samples.reserve(launches);
  for (std::size_t range = 0; range < launches; ++range) samples.push_back(image_.evaluate(data_, range));
  // The range also spans the gaps between a graph's nodes.
  if (config_.whole_graph) samples.front().seconds.reset();
  return samples;
}

void RangeProfiler::clear_data() {
  FLOPSTAT_PARAMS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, clear);
  clear.pRangeProfilerObject = object_.get();
  clear.counterDataSize = data_.size();
  clear.pCounterData = data_.data();
  FLOPSTAT_CHECK(api_, cuptiRangeProfilerCounterDataImageInitialize, &clear);
}

void RangeProfiler::configure() {
  FLOPSTAT_PARAMS(CUpti_RangeProfiler_SetConfig_Params, config);
  config.pRangeProfilerObject = object_.get();
  config.configSize = image_.bytes().size();
  config.pConfig = image_.bytes().data();
  config.counterDataImageSize = data_.size();
  config.pCounterDataImage = data_.data();
  config.range = config_.whole_graph ? CUPTI_UserRange : CUPTI_AutoRange;
  config.replayMode = config_.replay ? CUPTI_KernelReplay : CUPTI_UserReplay;
  config.maxRangesPerPass = config_.capacity();
  config.numNestingLevels = 1;
  config.minNestingLevel = 1;
  config.targetNestingLevel = 1;
  FLOPSTAT_CHECK(api_, cuptiRangeProfilerSetConfig, &config);
  configured_ = true;
}

}  // namespace flopstat
