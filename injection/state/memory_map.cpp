#include "state/memory_map.hpp"

#include <algorithm>
#include <fstream>
#include <numeric>
#include <span>

namespace flopstat {
namespace {

// Of the upper half of an address. Memory pools hand out lower ones, which a pair of small integers can
// resemble.
constexpr std::uint32_t lowest_unmistakable = 0x4001;
constexpr std::uint32_t beyond_any_address = 1U << 16U;
constexpr std::uint32_t blank = 0xadd4e55;

}  // namespace

void MemoryMap::add(std::uint64_t address, Region region) {
  if (region.size == 0) return;
  remove(address);
  regions_[address] = region;
  bytes_[region.type] += region.size;
  sharing_ |= region.type == MemoryType::shared;
  mark(address, region.size);
}

// The driver reserves device addresses in the process's own space, with no access.
void MemoryMap::assume_unseen_memory() {
  sharing_ = true;
  std::ifstream maps("/proc/self/maps");
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  char dash = 0;
  for (std::string rest; std::getline(maps >> std::hex >> start >> dash >> end, rest);) {
    if (rest.starts_with(" ---p") && start >> 32U >= lowest_unmistakable) mark(start, end - start);
  }
}

void MemoryMap::mark(std::uint64_t address, std::uint64_t size) {
  const std::uint64_t last = (address + size - 1) >> 32U;
  for (std::uint64_t upper = address >> 32U; upper <= last && upper < beyond_any_address; ++upper) {
    upper_halves_[upper / 64] |= std::uint64_t{1} << (upper % 64);
    has_low_addresses_ |= upper < lowest_unmistakable;
    if (upper < lowest_unmistakable) continue;
    lowest_upper_ = std::min(lowest_upper_.load(), static_cast<std::uint32_t>(upper));
    highest_upper_ = std::max(highest_upper_.load(), static_cast<std::uint32_t>(upper));
  }
}

void MemoryMap::map(std::uint64_t address, std::uint64_t size, std::uint64_t handle) {
  const auto own = handles_.find(handle);
  add(address, own == handles_.end() ? Region{size, MemoryType::shared, nullptr}
                                     : Region{size, MemoryType::device, nullptr, own->second});
}

void MemoryMap::remove(std::uint64_t address) {
  const auto found = regions_.find(address);
  if (found == regions_.end()) return;
  bytes_[found->second.type] -= found->second.size;
  regions_.erase(found);
}

void MemoryMap::remove_context(const void* context) {
  std::erase_if(regions_, [&](const auto& entry) {
    if (entry.second.context != context) return false;
    bytes_[entry.second.type] -= entry.second.size;
    return true;
  });
}

const MemoryMap::Region* MemoryMap::find(std::uint64_t address) const {
  auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) return nullptr;
  const auto& [start, region] = *--after;
  return address - start < region.size ? &region : nullptr;
}

std::uint64_t MemoryMap::total_bytes() const {
  return std::accumulate(bytes_.values.begin(), bytes_.values.end(), std::uint64_t{0});
}

bool MemoryMap::points_elsewhere(const Words& arguments, const void* context, int device) const {
  if (!sharing_) return false;
  for (std::size_t word = 0; word + 1 < arguments.size(); word += 2) {
    const Region* region = find(pointer_at(arguments, word));
    if (region == nullptr) continue;
    if (region->type == MemoryType::shared) return true;
    const bool is_local = region->context != nullptr ? region->context == context : region->device == device;
    if (region->type == MemoryType::device && !is_local) return true;
  }
  return false;
}

bool MemoryMap::was_allocated(std::uint32_t upper_half) const {
  return ((upper_halves_[upper_half / 64].load(std::memory_order_relaxed) >> (upper_half % 64)) & 1U) != 0;
}

void MemoryMap::blank_unmistakable_addresses(Words& arguments) const {
  const std::uint32_t lowest = lowest_upper_.load(std::memory_order_relaxed);
  const std::uint32_t highest = highest_upper_.load(std::memory_order_relaxed);
  if (lowest > highest) return;
  const auto may_be_upper = [&](std::uint32_t word) { return word - lowest <= highest - lowest; };
  constexpr std::size_t block = 16;
  const std::span words(arguments);
  for (std::size_t start = 0; start < words.size(); start += block) {
    const std::size_t end = std::min(start + block, words.size());
    // Most of a large argument holds no address. Fully unrolled, this test is not vectorised.
    std::uint32_t candidates = end - start < block ? 1 : 0;
    if (candidates == 0) {
#pragma GCC unroll 4
      for (const std::uint32_t word : words.subspan(start).first<block>())
        candidates |= may_be_upper(word) ? 1 : 0;
    }
    for (std::size_t word = start; candidates != 0 && word + 1 < end; word += 2) {
      if (may_be_upper(words[word + 1]) && was_allocated(words[word + 1]))
        words[word] = words[word + 1] = blank;
    }
  }
}

void MemoryMap::blank_addresses(Words& arguments) const {
  blank_unmistakable_addresses(arguments);
  if (!has_low_addresses_) return;
  for (std::size_t word = 0; word + 1 < arguments.size(); word += 2) {
    const std::uint32_t upper = arguments[word + 1];
    if (upper != 0 && upper < lowest_unmistakable && was_allocated(upper) &&
        find(pointer_at(arguments, word)) != nullptr) {
      arguments[word] = arguments[word + 1] = blank;
    }
  }
}

}  // namespace flopstat
