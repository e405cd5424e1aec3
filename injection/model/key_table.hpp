#pragma once

#include <cstdint>
#include <vector>

namespace flopstat {

// A table by hashed key, for the launch path, where the program's own work has emptied the CPU's caches. A
// node-based map would miss them three times a lookup or more, and take long to clear.
template <class Value, std::size_t most_slots = SIZE_MAX>
class KeyTable {
 public:
  Value* find(std::uint64_t key) {
    Slot& slot = slot_for(key);
    return slot.filled_at == clearings_ ? &slot.value : nullptr;
  }

  // Finds it, or adds it. To make room it grows, or at its largest, forgets all. Values then move.
  Value& operator[](std::uint64_t key) {
    if (Value* known = find(key)) return *known;
    if (is_full()) make_room();
    return add(key);
  }

  [[nodiscard]] bool is_full() const { return 2 * size_ >= slots_.size(); }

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

  Value& add(std::uint64_t key) {
    ++size_;
    return (slot_for(key) = {key, clearings_, {}}).value;
  }

  void make_room() {
    const std::vector<Slot> before = slots_.size() < most_slots ? slots_ : std::vector<Slot>();
    clear();
    for (const Slot& slot : before) {
      if (slot.filled_at == clearings_ - 1) add(slot.key) = slot.value;
    }
  }

  std::vector<Slot> slots_{64};
  std::size_t size_ = 0;
  std::uint64_t clearings_ = 1;
};

}  // namespace flopstat
