#include "model/call.hpp"

#include <bit>
#include <functional>

namespace flopstat {

std::uint64_t Call::key() const {
  const std::hash<std::string_view> hash;
  std::array<std::uint64_t, 4 + std::tuple_size_v<decltype(sizes)>> words = {
      hash(routine), hash(type), static_cast<std::uint64_t>(precision), std::bit_cast<std::uint64_t>(flop)};
  for (std::size_t index = 0; index < sizes.size(); ++index)
    words[4 + index] = static_cast<std::uint64_t>(sizes[index].value);
  return hash({reinterpret_cast<const char*>(words.data()), sizeof words}) | 1U;
}

Precision Call::precision_in(bool tensor_kernel) const {
  if (!tensor_kernel && precision == Precision::tensor_fp64) return Precision::fp64;
  if (!tensor_kernel && precision == Precision::tensor_tf32) return Precision::fp32;
  return precision;
}

void CallCredit::add(const Call& call, double share) {
  ++launches;
  flop += share * call.flop;
  read_bytes += share * call.read_bytes;
  written_bytes += share * call.written_bytes;
  shared |= share > 0 && share < 1;
}

}  // namespace flopstat
