#include "model/call.hpp"

#include <bit>

#include "model/hash.hpp"

namespace flopstat {

void Call::set_key() {
  std::array<std::uint64_t, 4 + std::tuple_size_v<decltype(sizes)>> words = {
      hash_text(routine), hash_text(type), static_cast<std::uint64_t>(precision),
      std::bit_cast<std::uint64_t>(flop)};
  for (std::size_t index = 0; index < sizes.size(); ++index)
    words[4 + index] = static_cast<std::uint64_t>(sizes[index].value);
  key = hash_value(words) | 1U;
}

Precision Call::precision_in(bool tensor_kernel) const {
  if (!tensor_kernel && precision == Precision::tensor_fp64) return Precision::fp64;
  if (!tensor_kernel && precision == Precision::tensor_tf32) return Precision::fp32;
  return precision;
}

void CallCredit::merge(const CallCredit& other) {
  launches += other.launches;
  flop += other.flop;
  read_bytes += other.read_bytes;
  written_bytes += other.written_bytes;
  shared |= other.shared;
  has_gaps |= other.has_gaps;
}

}  // namespace flopstat
