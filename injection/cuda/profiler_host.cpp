#include "cuda/profiler_host.hpp"

namespace flopstat {

ProfilerHost open_profiler_host(const Api& api, const std::string& chip_name) {
  FLOPSTAT_PARAMS(CUpti_Profiler_Host_Initialize_Params, create);
  create.profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER;
  create.pChipName = chip_name.c_str();
  FLOPSTAT_CHECK(api, cuptiProfilerHostInitialize, &create);
  return {create.pHostObject, [&api](CUpti_Profiler_Host_Object* host) {
            FLOPSTAT_PARAMS(CUpti_Profiler_Host_Deinitialize_Params, destroy);
            destroy.pHostObject = host;
            api.cuptiProfilerHostDeinitialize(&destroy);
          }};
}

MetricNames list_metrics(const Api& api, const std::string& chip_name) {
  const ProfilerHost host = open_profiler_host(api, chip_name);
  FLOPSTAT_PARAMS(CUpti_Profiler_Host_GetBaseMetrics_Params, query);
  query.pHostObject = host.get();
  query.metricType = CUPTI_METRIC_TYPE_COUNTER;
  FLOPSTAT_CHECK(api, cuptiProfilerHostGetBaseMetrics, &query);
  return {query.ppMetricNames, query.ppMetricNames + query.numMetrics};
}

}  // namespace flopstat
