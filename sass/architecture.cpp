#include "sass/architecture.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "common/probe_check.hpp"
#include "sass/refusal.hpp"

namespace flopstat::sass {
namespace {

struct Opcodes {
  unsigned first;
  unsigned last;
  unsigned since = turing;
  unsigned until = newest_known;
};

// All that compute kernels use, but for absolute jumps, Volta's products, and Blackwell's in tensor memory,
// whose shapes are not in the code.
// clang-format off
constexpr auto known = std::to_array<Opcodes>({
    {0x001, 0x00c}, {0x010, 0x017}, {0x019, 0x021}, {0x023, 0x02b}, {0x030, 0x034}, {0x037, 0x03c},
    {0x082, 0x084}, {0x086, 0x087}, {0x08c, 0x08c}, {0x090, 0x092}, {0x096, 0x097}, {0x099, 0x09f},
    {0x0a4, 0x0a5}, {0x0bc, 0x0bf}, {0x100, 0x102}, {0x104, 0x109}, {0x110, 0x113}, {0x118, 0x11a},
    {0x11c, 0x11e}, {0x141, 0x149}, {0x14d, 0x14e}, {0x150, 0x150}, {0x155, 0x158}, {0x15c, 0x15d},
    {0x160, 0x171}, {0x180, 0x1a1}, {0x1a8, 0x1ab}, {0x1c3, 0x1c3},
    {0x1c2, 0x1c2, 75, 89}, {0x03d, 0x03d, 75, 90}, {0x0b8, 0x0bb, 75, 90},
    {0x035, 0x035, 80, 90}, {0x03e, 0x040, 80}, {0x1ae, 0x1b0, 80}, {0x1c4, 0x1c4, 80},
    {0x043, 0x043, 86}, {0x045, 0x045, 86}, {0x1b3, 0x1b3, 86},
    {0x07a, 0x07a, 89, 89},
    {0x00f, 0x00f, 90}, {0x02d, 0x02f, 90}, {0x036, 0x036, 90}, {0x044, 0x044, 90}, {0x046, 0x048, 90},
    {0x0ca, 0x0ca, 90}, {0x11b, 0x11b, 90}, {0x1a2, 0x1a3, 90}, {0x1a6, 0x1a7, 90}, {0x1b1, 0x1b2, 90},
    {0x1b4, 0x1be, 90}, {0x1c6, 0x1c8, 90}, {0x1ce, 0x1ce, 90},
    {0x15e, 0x15e, 90, 90}, {0x1c5, 0x1c5, 90, 90}, {0x1f0, 0x1f3, 90, 90},
    {0x17e, 0x17f, 100}, {0x1ac, 0x1ac, 100}, {0x1ca, 0x1ca, 100},
    {0x049, 0x04b, 100, 103}, {0x076, 0x076, 100, 110}, {0x0ba, 0x0ba, 100, 110}, {0x0cc, 0x0cc, 100, 103},
    {0x035, 0x035, 120}, {0x049, 0x04a, 120}, {0x04d, 0x056, 120}, {0x059, 0x05e, 120}, {0x07a, 0x07a, 120},
    {0x07f, 0x07f, 120}, {0x085, 0x085, 120}, {0x0a6, 0x0a6, 120}, {0x0cb, 0x0cb, 120}});

// The gaps among the uniform instructions write only predicates.
constexpr auto uniform_writers = std::to_array<Opcodes>({
    {0x080, 0x083}, {0x085, 0x08b}, {0x08d, 0x09b}, {0x0a0, 0x0ff},
    {elect, elect}, {ldcu, ldcu}, {syncs_exchange, syncs_exchange}, {0x1c2, redux},
    {cluster_barrier, cluster_barrier}, {ulepc, ulepc}, {0x049, 0x05e, 120}});
// clang-format on

std::bitset<512> those_of(unsigned architecture, std::span<const Opcodes> table) {
  std::bitset<512> found;
  for (const auto [first, last, since, until] : table) {
    for (unsigned each = first; each <= last && since <= architecture && architecture <= until; ++each)
      found[each] = true;
  }
  return found;
}

Architecture describe(unsigned number) {
  const std::size_t generation = (number >= hopper ? 1 : 0) + (number >= blackwell ? 1 : 0);
  return {.number = number,
          .arguments_start = std::array{0x160U, 0x210U, 0x380U}.at(generation),
          .constants_base = std::array{0x50U, 0xd0U, 0x120U}.at(generation),
          .uniform_zero = number < blackwell ? 63U : 255U,
          .opcodes = those_of(number, known),
          .uniform_writers = those_of(number, uniform_writers)};
}

}  // namespace

const Architecture& Architecture::of(unsigned number) {
  static const auto all = [] {
    std::array<Architecture, probed_capabilities.size()> table;
    std::ranges::transform(probed_capabilities, table.begin(), describe);
    return table;
  }();
  const auto* const found = std::ranges::find(all, number, &Architecture::number);
  if (found == all.end())
    throw Refusal("is compiled for sm_" + std::to_string(number) + ", which has no table");
  return *found;
}

}  // namespace flopstat::sass
