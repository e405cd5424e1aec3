// An operand that the tensor cores read from shared memory.
#pragma once

#include <cstdint>

namespace flopstat::kernels {

// They read blocks of 8 rows or columns by 16 bytes. Here those lie by step, then by half a step, then by
// row.
template <int size>
using Half = uint4[size];

template <int size>
__device__ std::uint64_t descriptor(const Half<size> (&step)[2]) {
  constexpr std::uint64_t to_other_half = sizeof(Half<size>);
  constexpr std::uint64_t to_next_block = 8 * sizeof(uint4);
  return (__cvta_generic_to_shared(step) & 0x3ffffU) >> 4U | to_other_half >> 4U << 16U |
         to_next_block >> 4U << 32U;
}

}  // namespace flopstat::kernels
