#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "common/counter_sums.hpp"
#include "cuda/api.hpp"

namespace flopstat {

// Some of a chip's passes, compiled by CUPTI's host API. Needs no GPU. Failures throw CudaError.
class ConfigImage {
 public:
  ConfigImage(const Api& api, const std::string& chip_name, const Chip& chip, PassSet passes);

  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return image_; }
  [[nodiscard]] std::span<const char*> metric_names() { return names_; }
  // How many runs of a kernel the hardware needs for these metrics.
  [[nodiscard]] std::size_t hardware_passes();

  Sample evaluate(std::span<const std::uint8_t> counter_data, std::size_t range);

 private:
  const Api& api_;
  const Chip& chip_;
  PassSet passes_;
  std::vector<const char*> names_;
  std::unique_ptr<CUpti_Profiler_Host_Object, std::function<void(CUpti_Profiler_Host_Object*)>> host_;
  std::vector<std::uint8_t> image_;
};

}  // namespace flopstat
