#include "state/memory_map.hpp"

#include <gtest/gtest.h>

namespace flopstat {
namespace {

const int here = 0;
const int there = 0;

Words blanked(const MemoryMap& memory, Words words) {
  memory.blank_addresses(words);
  return words;
}

TEST(MemoryMap, AddressesAreBlankedAndNullIsNot) {
  MemoryMap memory;
  memory.add(0x7f1200000000, {4096, MemoryType::device, &here});
  EXPECT_EQ(blanked(memory, {0x10, 0x7f12}), blanked(memory, {0x20, 0x7f12}));
  EXPECT_NE(blanked(memory, {0x10, 0x7f12}), blanked(memory, {0, 0}));
}

TEST(MemoryMap, AnAddressIsBlankedAnywhereInALargeArgument) {
  MemoryMap memory;
  memory.add(0x7f1200000000, {4096, MemoryType::device, &here});
  memory.add(0x7f1400000000, {4096, MemoryType::device, &here});
  const auto with = [&](std::size_t word, std::uint32_t lower, std::uint32_t upper) {
    Words words(43, 7);
    words[word] = lower;
    words[word + 1] = upper;
    return blanked(memory, words);
  };
  for (std::size_t word = 0; word < 42; word += 2) {
    EXPECT_EQ(with(word, 1, 0x7f12), with(word, 2, 0x7f14));
    EXPECT_NE(with(word, 1, 0x7f13), with(word, 2, 0x7f13));
  }
}

TEST(MemoryMap, PairsOfSizesAreNotTakenForAddresses) {
  MemoryMap memory;
  memory.add(0x302000000, {4096, MemoryType::device, &here});
  for (const Words& sizes : {Words{1000, 3}, Words{4096, 24576}}) EXPECT_EQ(blanked(memory, sizes), sizes);
  EXPECT_EQ(blanked(memory, {0x2000000, 3}), blanked(memory, {0x2000010, 3}));
}

TEST(MemoryMap, BytesFollowFreesAndResets) {
  MemoryMap memory;
  memory.add(1000, {100, MemoryType::device, &here});
  memory.add(2000, {20, MemoryType::pinned, &here});
  memory.add(3000, {3, MemoryType::device, &there});
  memory.remove(2000);
  memory.remove(12345);
  EXPECT_EQ(memory.total_bytes(), 103U);
  memory.remove_context(&here);
  EXPECT_EQ(memory.total_bytes(), 3U);
}

TEST(MemoryMap, PeerMemoryIsElsewhere) {
  MemoryMap memory;
  memory.add(1000, {100, MemoryType::device, &there});
  memory.note_sharing();
  EXPECT_TRUE(memory.points_elsewhere({1099, 0}, &here, 0));
  EXPECT_FALSE(memory.points_elsewhere({1100, 0}, &here, 0));
  EXPECT_FALSE(memory.points_elsewhere({1099, 0}, &there, 0));
}

}  // namespace
}  // namespace flopstat
