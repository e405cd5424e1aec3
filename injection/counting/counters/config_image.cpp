#include "counting/counters/config_image.hpp"

#include <algorithm>

namespace flopstat {

ConfigImage::ConfigImage(const Api& api, const std::string& chip_name, const Chip& chip, PassSet passes)
    : api_(api), chip_(chip), passes_(passes) {
  for (std::size_t pass = 0; pass < chip.passes.size(); ++pass) {
    if ((passes & just(pass)) == 0) continue;
    for (const Metric& metric : chip.passes[pass]) {
      if (std::ranges::count(names_, metric.name) == 0) names_.push_back(metric.name.c_str());
    }
  }

  FLOPSTAT_PARAMS(CUpti_Profiler_Host_Initialize_Params, create);
  create.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
  create.pChipName = chip_name.c_str();
  FLOPSTAT_CHECK(api_, cuptiProfilerHostInitialize, &create);
  host_ = {create.pHostObject, [&api](CUpti_Profiler_Host_Object* host) {
             FLOPSTAT_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, destroy);
             destroy.pHostObject = host;
             api.cuptiProfilerHostDeinitialize(&destroy);
           }};

  FLOPSTAT_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, add);
  add.pHostObject = host_.get();
  add.ppMetricNames = names_.data();
  add.numMetrics = names_.size();
  FLOPSTAT_CHECK(api_, cuptiProfilerHostConfigAddMetrics, &add);

  FLOPSTAT_PARAMS(CUpti_Profiler_Host_GetConfigImageSize_Params, size);
  size.pHostObject = host_.get();
  FLOPSTAT_CHECK(api_, cuptiProfilerHostGetConfigImageSize, &size);
  image_.resize(size.configImageSize);

  FLOPSTAT_PARAMS(CUpti_Profiler_Host_GetConfigImage_Params, get);
  get.pHostObject = host_.get();
  get.configImageSize = image_.size();
  get.pConfigImage = image_.data();
  FLOPSTAT_CHECK(api_, cuptiProfilerHostGetConfigImage, &get);
}

std::size_t ConfigImage::hardware_passes() {
  FLOPSTAT_PARAMS(CUpti_Profiler_Host_GetNumOfPasses_Params, query);
  query.configImageSize = image_.size();
  query.pConfigImage = image_.data();
  FLOPSTAT_CHECK(api_, cuptiProfilerHostGetNumOfPasses, &query);
  return query.numOfPasses;
}

Sample ConfigImage::evaluate(std::span<const std::uint8_t> counter_data, std::size_t range) {
  std::vector<double> values(names_.size());
  FLOPSTAT_PARAMS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, query);
  query.pHostObject = host_.get();
  query.pCounterDataImage = counter_data.data();
  query.counterDataImageSize = counter_data.size();
  query.rangeIndex = range;
  query.ppMetricNames = names_.data();
  query.numMetrics = names_.size();
  query.pMetricValues = values.data();
  FLOPSTAT_CHECK(api_, cuptiProfilerHostEvaluateToGpuValues, &query);

  std::optional<Sample> sample = make_sample(chip_, passes_, [&](const std::string& name) {
    return values.at(static_cast<std::size_t>(std::ranges::find(names_, name) - names_.begin()));
  });
  if (!sample) throw CudaError("the counters gave values that are not counts");
  return *std::move(sample);
}

}  // namespace flopstat
