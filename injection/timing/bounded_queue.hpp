#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace flopstat {

// Any thread adds to it without a lock, and one at a time drains it.
template <class Item, std::size_t capacity>
class BoundedQueue {
 public:
  BoundedQueue() {
    for (std::size_t index = 0; index < capacity; ++index) slots_[index].turn = index;
  }

  // False if it is full.
  bool push(const Item& item) {
    std::uint64_t place = end_.load(std::memory_order_relaxed);
    do {
      if (slots_[place % capacity].turn.load(std::memory_order_acquire) < place) return false;
    } while (!end_.compare_exchange_weak(place, place + 1, std::memory_order_relaxed));
    Slot& slot = slots_[place % capacity];
    slot.item = item;
    slot.turn.store(place + 1, std::memory_order_release);
    __builtin_prefetch(&slots_[(place + 1) % capacity], 1);
    return true;
  }

  // Passes on at most so many items, and returns their number. It passes over one that is still being added,
  // whose thread may have been stopped.
  template <class Use>
  std::size_t drain(const Use& use, std::size_t most = capacity) {
    std::size_t used = 0;
    const std::uint64_t end = end_.load(std::memory_order_relaxed);
    for (std::uint64_t place = start_; place < end && used < most; ++place) {
      Slot& slot = slots_[place % capacity];
      const std::uint64_t turn = slot.turn.load(std::memory_order_acquire);
      if (turn != place && place == start_) ++start_;
      if (turn != place + 1) continue;
      const Item item = slot.item;
      slot.turn.store(place + capacity, std::memory_order_release);
      use(item);
      ++used;
    }
    return used;
  }

 private:
  static_assert(capacity > 1);
  static constexpr std::size_t cache_line = 64;

  struct alignas(cache_line) Slot {
    std::atomic<std::uint64_t> turn;  // the place that it is free for, or one more once that is filled
    Item item;
  };

  std::vector<Slot> slots_{capacity};
  std::atomic<std::uint64_t> end_ = 0;
  std::uint64_t start_ = 0;
};

}  // namespace flopstat
