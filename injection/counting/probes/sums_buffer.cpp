#include "counting/probes/sums_buffer.hpp"

#include <utility>

namespace flopstat {

SumsBuffer::SumsBuffer(const Api& api) : api_(api), totals_(slots) {
  constexpr std::size_t bytes = slots * sizeof(Lines);
  void* mirror = nullptr;
  FLOPSTAT_CHECK(api, cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  FLOPSTAT_CHECK(api, cuMemAlloc, &device_, bytes);
  FLOPSTAT_CHECK(api, cuMemAllocHost, &mirror, bytes);
  FLOPSTAT_CHECK(api, cuMemsetD8Async, device_, 0, bytes, stream_);
  FLOPSTAT_CHECK(api, cuStreamSynchronize, stream_);
  mirror_ = static_cast<Lines*>(mirror);
  for (Slot slot = 0; slot < slots; ++slot) free_.push(slot);
}

SumsBuffer::Slot SumsBuffer::take() {
  const Slot slot = free_.top();
  free_.pop();
  return slot;
}

void SumsBuffer::give_back(Slot slot) {
  if (!is_shared_[slot]) free_.push(slot);
  is_shared_[slot] = false;
}

bool SumsBuffer::begin_read(Slot last) {
  return api_.cuMemcpyDtoHAsync(mirror_, device_, (last + 1) * sizeof(Lines), stream_) == CUDA_SUCCESS;
}

Counts SumsBuffer::gained(Slot slot, std::span<const Counter> counters) {
  Counts counts;
  for (std::size_t index = 0; index < counters.size(); ++index) {
    std::uint64_t total = 0;
    for (const Line& line : mirror_[slot]) total += line.at(index);
    counts[counters[index]] = static_cast<double>(total - std::exchange(totals_[slot].at(index), total));
  }
  return counts;
}

}  // namespace flopstat
