#include "counting/counters/config_image.hpp"

#include <algorithm>

namespace flopstat {

ConfigImage::ConfigImage(const Api& api, const std::string& chip_name, const Chip& chip, PassSet passes)
    : api_(api), chip_(chip), passes_(passes), host_(open_profiler_host(api, chip_name)) {
  for (std::size_t pass = 0; pass < chip.passes.size(); ++pass) {
    if ((passes & just(pass)) == 0) continue;
    for (const Metric& metric : chip.passes[pass]) {
      if (std::ranges::count(names_, metric.name) == 0) names_.push_back(metric.name.c_str());
    }
  }

  FLOPSTAT_PARAMS(CUpti_Profiler_Host_ConfigAddMetrics_Params, add);
  add.pHostObject = host_.get();
  add.ppMetricNames = names_.data();
  add.numMetrics = names_.size();
  const CUptiResult added = api_.cuptiProfilerHostConfigAddMetrics(&add);
  if (std::has_single_bit(passes) &&
      (added == CUPTI_ERROR_INVALID_PARAMETER || added == CUPTI_ERROR_INVALID_METRIC_NAME))
    throw PassRefused(first_of(passes), "CUPTI refuses their metrics");
  api_.check(added, "cuptiProfilerHostConfigAddMetrics");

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
  if (sample) return *std::move(sample);
  const char* problem = "the counters gave values that are not counts";
  // The memory pass comes before these, so the counters as such are working.
  if (first_of(passes_) > memory_pass) throw PassRefused(first_of(passes_), problem);
  throw CudaError(problem);
}

}  // namespace flopstat
