#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "common/counters.hpp"

namespace flopstat {

// What a program asked of a math library in one call. Its texts are never freed.
struct Call {
  struct Size {
    std::string_view label;  // empty for an unused place
    std::int64_t value = 0;
  };

  std::string_view routine;
  std::string_view type;  // of the operands
  std::array<Size, 10> sizes{};
  Precision precision = Precision::fp32;  // tensor_fp64 and tensor_tf32 are only what it allows
  double flop = 0;
  // The least that it must move.
  double read_bytes = 0;
  double written_bytes = 0;
  // It is all matrix products, so where some of its kernels use tensor cores, the others only help.
  bool is_products = false;
  std::uint64_t key = 0;  // the same in every run, and not 0 once it is set

  void set_key();
  // What a kernel that has or lacks tensor instructions does it in.
  [[nodiscard]] Precision precision_in(bool tensor_kernel) const;
};

// The parts of their calls that some launches did.
struct CallCredit {
  std::uint64_t launches = 0;
  double flop = 0;
  double read_bytes = 0;
  double written_bytes = 0;
  bool shared = false;    // with other launches of the same call, in unknown proportions
  bool has_gaps = false;  // some like launches did an unknown part

  void merge(const CallCredit& other);
};

}  // namespace flopstat
