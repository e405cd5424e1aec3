#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "counting/counters/counter_config.hpp"
#include "counting/counters/gpu.hpp"

namespace flopstat {

// One epoch on one context. CUPTI gives NaN for a second config on a profiler object, and crashes on a second
// replay mode, so each epoch has its own. Failures throw CudaError.
class RangeProfiler {
 public:
  RangeProfiler(const Api& api, CUcontext context, const std::string& chip_name, const Chip& chip,
                Epoch epoch);

  // Tracing must be off between these two.
  void start();
  std::vector<Sample> stop(std::size_t launches);

 private:
  void clear_data();
  void configure();

  const Api& api_;
  Epoch epoch_;
  CounterConfig config_;
  std::vector<std::uint8_t> data_;  // CUPTI writes here, so it outlives the object
  std::unique_ptr<CUpti_RangeProfiler_Object, std::function<void(CUpti_RangeProfiler_Object*)>> object_;
  bool configured_ = false;
};

}  // namespace flopstat
