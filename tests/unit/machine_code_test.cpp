// What is read from machine code, on tests/data/*_samples.cu as compiled for each architecture.
#include <elf.h>
#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "sass/catalog.hpp"
#include "sass/cubin.hpp"

namespace flopstat {
namespace {

using Names = std::set<std::string>;

std::string sample_cubin(const std::string& architecture, const std::string& sample = "code") {
  std::ostringstream bytes;
  bytes << std::ifstream(GENERATED_DATA "/" + sample + "_samples." + architecture + ".cubin").rdbuf();
  return bytes.str();
}

sass::ElfFile file_in(std::span<const char> image) { return sass::ElfFile::read_from(std::as_bytes(image)); }

class MachineCode : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (sample_cubin(GetParam()).empty()) GTEST_SKIP() << "this toolkit is older than the architecture";
  }

  static Names kernels_with(bool CodeTraits::* trait, const std::string& sample = "code") {
    const std::string image = sample_cubin(GetParam(), sample);
    Names names;
    for (const CubinKernel& kernel : read_cubin(file_in(image)).kernels) {
      if (kernel.traits.*trait) names.emplace(kernel.symbol);
    }
    return names;
  }
};

TEST_P(MachineCode, FindsPrintfButNotAssert) {
  EXPECT_EQ(kernels_with(&CodeTraits::calls_out), Names{"prints"});
}

TEST_P(MachineCode, FindsEveryWayToWait) {
  EXPECT_EQ(kernels_with(&CodeTraits::waits),
            (Names{"waits", "waits_by_atomic", "waits_by_fence", "waits_by_a_call", "waits_as_a_block",
                   "waits_as_a_grid", "waits_by_a_hint", "waits_for_a_bit", "waits_for_a_long"}));
  EXPECT_EQ(kernels_with(&CodeTraits::waits, "linked"), Names{"waits_by_a_helper"});
}

TEST_P(MachineCode, FindsAGridsBarrierInALoop) {
  EXPECT_EQ(kernels_with(&CodeTraits::repeats_grid_barrier), (Names{"waits_as_a_grid", "syncs_its_grid"}));
}

TEST_P(MachineCode, FindsLaunchesFromTheDevice) {
  EXPECT_EQ(kernels_with(&CodeTraits::launches_kernels, "linked"),
            (Names{"launches_a_child", "launches_a_graph"}));
  EXPECT_EQ(kernels_with(&CodeTraits::launches_kernels), Names{});
}

TEST_P(MachineCode, FindsTensorInstructions) {
  EXPECT_EQ(kernels_with(&CodeTraits::uses_tensor), (Names{"tensor", "newest_tensor"}));
}

TEST_P(MachineCode, FindsTheTypesOfTensorInstructions) {
  using enum Precision;
  const PrecisionSet floats = set_of(tensor_fp16, tensor_bf16, tensor_tf32);
  const std::map<std::string_view, PrecisionSet> by_prefix = {
      {"of_bf16", set_of(tensor_bf16)},         {"of_fp16", set_of(tensor_fp16)},
      {"of_fp4", set_of(tensor_fp4)},           {"of_fp64", set_of(tensor_fp64)},
      {"of_fp8", set_of(tensor_fp8)},           {"of_int1", set_of(tensor_int1)},
      {"of_int4", set_of(tensor_int4)},         {"of_int8", set_of(tensor_int8)},
      {"of_tf32", set_of(tensor_tf32)},         {"of_tcgen05_f16", floats},
      {"of_tcgen05_fp4", set_of(tensor_fp4)},   {"of_tcgen05_fp8", set_of(tensor_fp8)},
      {"of_tcgen05_int8", set_of(tensor_int8)}, {"of_tcgen05_tf32", floats}};
  const std::string image = sample_cubin(GetParam(), "tensor");
  const auto kernels = read_cubin(file_in(image)).kernels;
  ASSERT_GE(kernels.size(), 5U);
  for (const auto& kernel : kernels) {
    const std::string_view symbol = kernel.symbol;
    EXPECT_EQ(kernel.traits.tensor_types, std::prev(by_prefix.upper_bound(symbol))->second) << symbol;
    EXPECT_EQ(kernel.traits.sums_in_fp16, symbol.ends_with("acc16") || symbol == "of_fp8_scaled") << symbol;
  }
}

TEST_P(MachineCode, TellsHalfArithmeticFromMoves) {
  EXPECT_EQ(kernels_with(&CodeTraits::half_arithmetic), Names{"half_math"});
  EXPECT_TRUE(kernels_with(&CodeTraits::half_moves).contains("half_conversion"));
}

TEST_P(MachineCode, FindsCallsToNvshmemAtAnyDepth) {
  EXPECT_EQ(kernels_with(&CodeTraits::communicates, "linked"), (Names{"sends", "sends_by_a_helper"}));
  EXPECT_EQ(kernels_with(&CodeTraits::communicates), Names{});
}

INSTANTIATE_TEST_SUITE_P(TuringToBlackwell, MachineCode,
                         testing::Values("75", "80", "86", "89", "90a", "100a", "120a"),
                         [](const auto& test) { return "sm_" + test.param; });

TEST(CodeCatalog, CodeThatCannotBeReadMayDoAnything) {
  const std::string image = sample_cubin("90a");
  CodeCatalog catalog;
  for (std::size_t size = 0; size < image.size() / 2; size += 61) {
    EXPECT_THROW(catalog.add_module(file_in(std::span(image).first(size))), std::out_of_range);
  }
  EXPECT_EQ(catalog.find("plain").traits, CodeTraits::unknown());
  std::string of_a_later_gpu = image;
  of_a_later_gpu.replace(offsetof(Elf64_Ehdr, e_flags), 2, 2, static_cast<char>(200));
  EXPECT_EQ(read_cubin(file_in(of_a_later_gpu)).kernels.at(0).traits, CodeTraits::unknown());
  catalog.add_module(file_in(image));
  EXPECT_FALSE(catalog.find("plain").traits.waits);
}

}  // namespace
}  // namespace flopstat
