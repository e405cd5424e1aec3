#pragma once

namespace flopstat {

// What a kernel's machine code may do.
struct CodeTraits {
  bool calls_out = false;  // to printf, malloc or any other function outside its module
  bool polls = false;      // reads memory in a way that could see another's writes, so it could wait
  bool uses_tensor = false;
  bool half_arithmetic = false;
  bool half_moves = false;    // constant loads and conversions that the half counters also count
  bool communicates = false;  // calls NVSHMEM; unlike the others, never assumed

  static constexpr CodeTraits unknown() { return {true, true, true, true, true, false}; }

  CodeTraits& operator|=(const CodeTraits& other) {
    calls_out |= other.calls_out;
    polls |= other.polls;
    uses_tensor |= other.uses_tensor;
    half_arithmetic |= other.half_arithmetic;
    half_moves |= other.half_moves;
    communicates |= other.communicates;
    return *this;
  }
  bool operator==(const CodeTraits&) const = default;
};

}  // namespace flopstat
