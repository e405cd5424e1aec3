#pragma once

#include <span>
#include <vector>

#include "common/counter_sums.hpp"
#include "cuda/profiler_host.hpp"

namespace flopstat {

// One pass cannot be read, and the others may be.
struct PassRefused : CudaError {
  PassRefused(std::size_t which, const std::string& why) : CudaError(why), pass(which) {}
  std::size_t pass;
};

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
  ProfilerHost host_;
  std::vector<std::uint8_t> image_;
};

}  // namespace flopstat
