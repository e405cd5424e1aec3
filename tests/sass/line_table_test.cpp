// tests/integration/test_line_tables.py compares the tables with what nvdisasm reads.
#include "sass/line_table.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "sass/probed_kernel.hpp"
#include "sass/source_mapping.hpp"
#include "tests/sass/cubin_file.hpp"

namespace flopstat::sass {
namespace {

constexpr Instruction multiply{0x7000 | fmul, 0};
constexpr Instruction fence{0x79c5, 0};
constexpr Instruction wait{0x8000'0000'79c5, 0x10000};
constexpr Instruction product{0x40e0'0008'7c58'7df0, 0x0870'1858};
constexpr Instruction last_product{0x40e0'0008'7858'7df0, 0x0800'1858};
constexpr Instruction jump{0x7947, 0};

// One block, whose nth instruction the table has on line n + 1.
SourceMap mapped(const std::vector<Instruction>& code) {
  LineTable table{.files = {{"kernel.cu"}}};
  ProbeSites sites{.counted_together = {Places{}}};
  for (std::uint32_t at = 0; at < code.size(); ++at) {
    table.rows.push_back({0, at + 1});
    table.row_of.push_back(at);
    sites.counted_together.front().insert(at);
  }
  return map_to_source(std::array{SitedCode{code, sites}}, {&table, 1}, hopper);
}

using Amounts = std::map<std::uint32_t, std::uint32_t>;

Amounts by_line(const SourceMap& map) {
  Amounts amounts;
  for (const SourceTerm& term : map.blocks.at(0)) amounts[term.line] += term.amount;
  return amounts;
}

TEST(SourceMapping, AWarpgroupProductIsOnTheLineOfItsFence) {
  EXPECT_EQ(by_line(mapped({fence, product, wait, last_product, fence, last_product})),
            (Amounts{{1, 2}, {5, 1}}));
}

TEST(SourceMapping, AProductWithNoFenceOfItsOwnHasNoLine) {
  EXPECT_EQ(by_line(mapped({fence, last_product, product, product})), (Amounts{{0, 2}, {1, 1}}));
  EXPECT_EQ(by_line(mapped({fence, jump, last_product})), (Amounts{{0, 1}}));
}

TEST(SourceMapping, TooManyLinesLeaveNone) {
  EXPECT_EQ(mapped(std::vector(SourceMap::largest - 1, multiply)).size(), SourceMap::largest);
  EXPECT_EQ(mapped(std::vector(SourceMap::largest, multiply)).size(), 0);
}

TEST(SourceMapping, ALibrarysCodeIsOnTheUsersInnermostLineOrElseOnTheKernels) {
  const auto line_with = [](const char* outermost, const char* middle) {
    const LineTable table{{{outermost}, {middle}, {"/env/site-packages/triton/language/standard.py"}},
                          {{0, 10}, {1, 20, 0}, {2, 30, 1}},
                          {2}};
    const SitedCode function{{&multiply, 1}, {.counted_together = {Places{0}}}};
    return by_line(map_to_source({&function, 1}, {&table, 1}, hopper));
  };
  EXPECT_EQ(line_with("/src/kernel.py", "/src/helper.py"), (Amounts{{20, 1}}));
  EXPECT_EQ(line_with("/src/kernel.py", "/env/site-packages/helper.py"), (Amounts{{10, 1}}));
  EXPECT_EQ(line_with("/env/site-packages/kernel.py", "/env/site-packages/helper.py"), (Amounts{{10, 1}}));
}

// The copy is what runs, so nothing in a line table may change it.
TEST(LineTable, DamageCostsAKernelNoMoreThanItsLines) {
  for (const char* name : {CORPUS "/inlined_lines_90a.cubin", CORPUS "/inlined_lines_75.cubin"}) {
    std::vector<std::byte> image = read_file(name);
    const ElfFile module = ElfFile::read_from(image);
    const auto probe = [&] { return make_probed_kernel(module, "own_functions", made_up_address); };
    const ProbedKernel whole = probe();
    ASSERT_NE(whole.source, nullptr);
    int without_lines = 0;
    for (const Section& section : module.sections) {
      if (!section.name.ends_with(".debug_line")) continue;
      for (std::byte& byte : std::span(image).subspan(section.header.sh_offset, section.contents.size())) {
        const std::byte before = byte;
        for (const std::byte damage : {std::byte{0}, std::byte{0x7f}, std::byte{0xff}}) {
          byte = damage;
          const ProbedKernel damaged = probe();
          ASSERT_TRUE(damaged.cubin == whole.cubin);
          without_lines += damaged.source ? 0 : 1;
        }
        byte = before;
      }
    }
    EXPECT_GT(without_lines, 0);
  }
}

}  // namespace
}  // namespace flopstat::sass
