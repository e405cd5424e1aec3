// What the hardware can do at most, in dense operations or bytes a second.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/counters.hpp"

namespace flopstat {

struct Hardware {
  std::string_view name;
  int compute_capability;
  int multiprocessors;

  template <class Device>
  static Hardware of(const Device& device) {
    return {device.name, device.compute_capability, device.multiprocessors};
  }
};

// The parts of a multiprocessor whose rate is not that of a `Precision`.
enum class Pipe : std::uint8_t { bf16, int32, special, l1_bytes, count_ };

// What tensor cores sum their products in. Only FP16 and FP8 have a choice.
enum class Sums : std::uint8_t { usual, fp16 };

// That precision runs twice as fast with FP16 sums.
bool gains_by_fp16_sums(Hardware hardware, Precision precision);

// Nothing if the GPU lacks it or we do not know its rate.
std::optional<double> ceiling(Hardware hardware, double clock_hz, Precision precision,
                              Sums sums = Sums::usual);
std::optional<double> ceiling(Hardware hardware, double clock_hz, Pipe pipe);

}  // namespace flopstat
