#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <map>

#include "common/enum_array.hpp"
#include "model/launch_group.hpp"

namespace flopstat {

enum class MemoryType : std::uint8_t {
  device,
  pinned,
  managed,
  shared,  // another process or a device may write it: IPC, and host memory that the program registered
  count_
};

// The memory that the program has given to CUDA.
class MemoryMap {
 public:
  struct Region {
    std::uint64_t size;
    MemoryType type;
    const void* context;  // null for memory that was mapped, which belongs to its device
    int device = 0;
  };

  void add(std::uint64_t address, Region region);
  void remove(std::uint64_t address);
  void remove_context(const void* context);
  // For the handles that cuMemMap takes. One that was not created on a GPU by this process is another's.
  void add_handle(std::uint64_t handle, int device) { handles_[handle] = device; }
  void remove_handle(std::uint64_t handle) { handles_.erase(handle); }
  void map(std::uint64_t address, std::uint64_t size, std::uint64_t handle);
  // For memory shared by means that give no address.
  void note_sharing() { sharing_ = true; }
  // For memory that was given to CUDA unseen, and may be of any type.
  void assume_unseen_memory();

  [[nodiscard]] const Region* find(std::uint64_t address) const;
  [[nodiscard]] std::uint64_t bytes(MemoryType type) const { return bytes_[type]; }
  [[nodiscard]] std::uint64_t total_bytes() const;
  [[nodiscard]] bool is_shared() const { return sharing_; }

  // True if an argument points into the memory of another process, context or device.
  [[nodiscard]] bool points_elsewhere(const Words& arguments, const void* context, int device) const;
  // Gives every address one value, since where data lies does not change the work. Null stays null.
  void blank_addresses(Words& arguments) const;
  // The same for those that need no lookup, and so no lock.
  void blank_unmistakable_addresses(Words& arguments) const;

  // The eight bytes that start at an even word.
  static std::uint64_t pointer_at(const Words& arguments, std::size_t word) {
    return arguments[word] | (std::uint64_t{arguments[word + 1]} << 32U);
  }

 private:
  void mark(std::uint64_t address, std::uint64_t size);
  [[nodiscard]] bool was_allocated(std::uint32_t upper_half) const;

  std::map<std::uint64_t, Region> regions_;
  std::map<std::uint64_t, int> handles_;                         // with their devices
  std::array<std::atomic<std::uint64_t>, 1024> upper_halves_{};  // a bit for each that was ever allocated
  // Of those that are unmistakable.
  std::atomic<std::uint32_t> lowest_upper_ = UINT32_MAX;
  std::atomic<std::uint32_t> highest_upper_ = 0;
  bool has_low_addresses_ = false;
  EnumArray<MemoryType, std::uint64_t> bytes_;
  bool sharing_ = false;
};

}  // namespace flopstat
