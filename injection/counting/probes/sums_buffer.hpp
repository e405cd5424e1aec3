#pragma once

#include <array>
#include <bitset>
#include <functional>
#include <optional>
#include <queue>
#include <span>
#include <vector>

#include "common/counters.hpp"
#include "cuda/api.hpp"
#include "sass/patcher.hpp"

namespace flopstat {

// The device memory that probes add to, in slots for one launch each, and its mirror on the host. A slot is
// never cleared: a launch's counts are what it has gained. It all goes with its context, which must be
// current in every call.
class SumsBuffer {
 public:
  using Slot = std::uint32_t;
  static constexpr Slot slots = 4096;

  // Waits for its own stream. Throws CudaError.
  explicit SumsBuffer(const Api& api);

  [[nodiscard]] CUstream stream() const { return stream_; }
  [[nodiscard]] std::size_t free_slots() const { return free_.size(); }
  // There must be one free.
  Slot take();
  // It must then be given back once more, before it is free.
  void share(Slot slot) { is_shared_[slot] = true; }
  void give_back(Slot slot);
  [[nodiscard]] CUdeviceptr address(Slot slot) const { return device_ + (slot * sizeof(Lines)); }

  // Queues a copy of the slots up to `last`, on a stream that waits for none of the program's.
  bool begin_read(Slot last);
  // CUDA_ERROR_NOT_READY while it is under way.
  [[nodiscard]] CUresult read_status() const { return api_.cuStreamQuery(stream_); }
  // Since the last call for that slot, and up to the latest read.
  Counts gained(Slot slot, std::span<const Counter> counters);

 private:
  using Line = std::array<std::uint64_t, sass::sums_in_a_line>;
  using Lines = std::array<Line, sass::lines_of_sums>;

  const Api& api_;
  CUstream stream_ = nullptr;
  CUdeviceptr device_ = 0;
  Lines* mirror_ = nullptr;
  std::vector<Line> totals_;
  std::bitset<slots> is_shared_;
  // The lowest first, so that reads stay short.
  std::priority_queue<Slot, std::vector<Slot>, std::greater<>> free_;
};

}  // namespace flopstat
