#include "analysis/kernel_names.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace flopstat {
namespace {

using Names = std::vector<std::string>;

TEST(KernelNames, NumbasTagsAreLeftOut) {
  const std::vector<std::string> names = {
      "__main__::axpy[abi:v1][abi:cw51cXTLSUwv1sDUaKthqaNgoKmjgOR3W3Cw6igA_3d]"};
  EXPECT_EQ(shortened_names(names, 30), std::vector<std::string>{"axpy"});
}

TEST(KernelNames, LoseTheirReturnTypeAndParameters) {
  EXPECT_EQ(readable_names(Names{"_Z6matmulILi32EEvPfS0_", "_ZN12_GLOBAL__N_14fillEPf", "f", "_Zbroken"}),
            (Names{"matmul<32>", "fill", "f", "_Zbroken"}));
}

TEST(KernelNames, OverloadsKeepTheirParameters) {
  EXPECT_EQ(readable_names(Names{"_Z3addPf", "_Z3addPd", "_Z3addPf"}),
            (Names{"add(float*)", "add(double*)", "add(float*)"}));
}

TEST(KernelNames, NamespacesGoFirst) {
  EXPECT_EQ(shortened_names(Names{"some::long_namespace::scan<std::plus<int>>"}, 20),
            Names{"scan<plus<int>>"});
}

TEST(KernelNames, TheArgumentThatDiffersIsKept) {
  const Names names = {"at::elementwise_kernel<128, Common, at::GeluCUDAKernelImpl, std::array<char*, 2>>",
                       "at::elementwise_kernel<128, Common, at::Relu, std::array<char*, 2>>"};
  EXPECT_EQ(shortened_names(names, 20), (Names{"elementwise<Gelu>", "elementwise<Relu>"}));
}

TEST(KernelNames, ThePiecesThatDifferAreKept) {
  const Names labels =
      shortened_names(Names{"sm90_xmma_wgrad_implicit_gemm_tilesize128x64_split_k_on_kernel",
                            "sm90_xmma_fprop_implicit_gemm_tilesize128x64_split_k_off_kernel",
                            "sm90_xmma_fprop_implicit_gemm_tilesize256x64_split_k_off_kernel"},
                      30);
  EXPECT_EQ(labels, (Names{"sm90..wgrad..tilesize128x64..", "sm90..fprop..tilesize128x64..",
                           "sm90..fprop..tilesize256x64.."}));
}

TEST(KernelNames, NamesThatWouldLookAlikeAreNumbered) {
  const Names labels =
      shortened_names(Names{"aaaaaaaaaaaaaaaa1aaaaaaaaaa", "aaaaaaaaaaaaaaaa2aaaaaaaaaa"}, 14);
  EXPECT_NE(labels[0], labels[1]);
  EXPECT_TRUE(labels[1].ends_with("#2"));
}

RC_GTEST_PROP(KernelNames, AlwaysFit, ()) {
  const auto names = *rc::gen::container<Names>(
      rc::gen::container<std::string>(rc::gen::elementOf(std::string("abc_<>:(), "))));
  const auto width = *rc::gen::inRange<std::size_t>(12, 40);
  for (const std::string& label : shortened_names(readable_names(names), width))
    RC_ASSERT(label.size() <= width);
}

}  // namespace
}  // namespace flopstat
