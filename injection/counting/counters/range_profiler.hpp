#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "counting/counters/config_image.hpp"
#include "counting/counters/gpu.hpp"

namespace flopstat {

// One config on one context. CUPTI gives NaN for a second config on a profiler object, and crashes on a
// second replay mode, so each config has its own. Failures throw CudaError.
class RangeProfiler {
 public:
  RangeProfiler(const Api& api, CUcontext context, const std::string& chip_name, const Chip& chip,
                CounterConfig config);

  // Tracing must be off between these two.
  void start();
  std::vector<Sample> stop(std::size_t launches);

 private:
  void clear_data();
  void configure();

  const Api& api_;
  CounterConfig config_;
  ConfigImage image_;
  std::vector<std::uint8_t> data_;  // CUPTI writes here, so it outlives the object
  std::unique_ptr<CUpti_RangeProfiler_Object, std::function<void(CUpti_RangeProfiler_Object*)>> object_;
  bool configured_ = false;
};

}  // namespace flopstat
