// CUPTI's host object, which knows one chip's metrics and needs no GPU. Failures throw CudaError.
#pragma once

#include <functional>
#include <memory>

#include "common/chip_fit.hpp"
#include "cuda/api.hpp"

namespace flopstat {

using ProfilerHost =
    std::unique_ptr<CUpti_Profiler_Host_Object, std::function<void(CUpti_Profiler_Host_Object*)>>;

ProfilerHost open_profiler_host(const Api& api, const std::string& chip_name);

MetricNames list_metrics(const Api& api, const std::string& chip_name);

}  // namespace flopstat
