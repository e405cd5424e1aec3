#pragma once

#include <cstdint>
#include <vector>

namespace flopstat {

// A cache by hashed key, for the launch path. A node-based map would miss the CPU's cache three times a
// lookup, and take long to clear.
template <class Value, std::size_t most_slots>
class KeyTable {
 public:
  Value* find(std::uint64_t key) {
    Slot& slot = slot_for(key);
    return slot.filled_at == clearings_ ? &slot.value : nullptr;
  }

  // Not while it is full.
  Value& add(std::uint64_t key) {
    Slot& slot = slot_for(key);
    if (slot.filled_at != clearings_) {
      slot = {key, clearings_, {}};
      ++size_;
    }
    return slot.value;
  }

  [[nodiscard]] bool is_full() const { return 2 * size_ >= slots_.size(); }

  // Grows if it is full, or at its largest, forgets all.
  void make_room() {
    if (!is_full()) return;
    const std::vector<Slot> before = slots_.size() < most_slots ? slots_ : std::vector<Slot>();
    clear();
    for (const Slot& slot : before) {
      if (slot.filled_at == clearings_ - 1) add(slot.key) = slot.value;
    }
  }

  // A full one grows too.
  void clear() {
    if (is_full() && slots_.size() < most_slots) slots_.resize(4 * slots_.size());
    size_ = 0;
    ++clearings_;
  }

 private:
  struct Slot {
    std::uint64_t key = 0;
    std::uint64_t filled_at = 0;  // a value of `clearings_`
    Value value;
  };

  Slot& slot_for(std::uint64_t key) {
    for (std::uint64_t place = key;; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      if (slot.filled_at != clearings_ || slot.key == key) return slot;
    }
  }

  std::vector<Slot> slots_{64};
  std::size_t size_ = 0;
  std::uint64_t clearings_ = 1;
};

}  // namespace flopstat
