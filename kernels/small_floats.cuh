// FP6 and FP4 on the host. Toolkits before CUDA 12.8 have no types for them.
#pragma once

#include <cmath>
#include <cstdint>

namespace flopstat::kernels {

// Neither has infinities or NaNs, so any bits make a number.
inline double small_float(unsigned bits, unsigned exponent_bits, unsigned mantissa_bits) {
  const unsigned mantissa = bits % (1U << mantissa_bits);
  const unsigned exponent = (bits >> mantissa_bits) % (1U << exponent_bits);
  const bool is_negative = (bits >> (mantissa_bits + exponent_bits)) % 2 != 0;
  const int bias = (1 << (exponent_bits - 1)) - 1;
  const unsigned significand = exponent == 0 ? 2 * mantissa : (1U << mantissa_bits) + mantissa;
  return std::ldexp((is_negative ? -1.0 : 1.0) * significand,
                    static_cast<int>(exponent) - bias - static_cast<int>(mantissa_bits));
}

// E2M3, in the low bits of its byte.
struct Fp6 {
  static constexpr unsigned values = 1;
  static constexpr unsigned patterns = 64;
  std::uint8_t bits;

  [[nodiscard]] double value(unsigned /*index*/) const { return small_float(bits, 2, 3); }
};

// E2M1, the first in the low bits.
struct Fp4Pair {
  static constexpr unsigned values = 2;
  static constexpr unsigned patterns = 256;
  std::uint8_t bits;

  [[nodiscard]] double value(unsigned index) const { return small_float(bits >> (4 * index), 2, 1); }
};

template <class Element>
concept SmallFloats = requires { Element::patterns; };

// Four block scales of 1, in UE8M0.
inline constexpr unsigned unit_scales = 0x7f7f7f7f;

}  // namespace flopstat::kernels
