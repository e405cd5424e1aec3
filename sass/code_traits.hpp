#pragma once

#include "common/counters.hpp"

namespace flopstat {

// What a kernel's machine code may do.
struct CodeTraits {
  bool calls_out = false;  // to printf, malloc or any other function outside its module
  bool waits = false;      // polls memory in a loop, so it could wait for the host or for another launch
  bool uses_tensor = false;
  bool half_arithmetic = false;
  bool half_moves = false;  // constant loads and conversions that the half counters also count
  // Unlike the others, these are never assumed.
  bool repeats_grid_barrier = false;  // whose fence lets even a plain load see what others write
  bool communicates = false;          // calls NVSHMEM
  bool launches_kernels = false;      // by dynamic parallelism, or as a graph
  bool sums_in_fp16 = false;  // or scales blocks: GeForce cards run both at twice the rate of FP32 sums
  PrecisionSet tensor_types = any_precision;  // that its tensor instructions can work in, if it has any

  static constexpr CodeTraits unknown() { return {true, true, true, true, true}; }

  void add_tensor(PrecisionSet types) {
    tensor_types = uses_tensor ? tensor_types | types : types;
    uses_tensor = true;
  }

  CodeTraits& operator|=(const CodeTraits& other) {
    calls_out |= other.calls_out;
    waits |= other.waits;
    if (other.uses_tensor) add_tensor(other.tensor_types);
    sums_in_fp16 |= other.sums_in_fp16;
    half_arithmetic |= other.half_arithmetic;
    half_moves |= other.half_moves;
    repeats_grid_barrier |= other.repeats_grid_barrier;
    communicates |= other.communicates;
    launches_kernels |= other.launches_kernels;
    return *this;
  }
  bool operator==(const CodeTraits&) const = default;
};

}  // namespace flopstat
