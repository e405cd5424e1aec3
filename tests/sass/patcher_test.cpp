// Where the patcher keeps its sums, as registers run out.
#include "sass/patcher.hpp"

#include <gtest/gtest.h>

#include "tests/sass/made_up_code.hpp"

namespace flopstat::sass {
namespace {

using Counters = std::vector<Counter>;

struct Patcher : testing::Test {
  [[nodiscard]] PatchedCode patch() const {
    const std::array functions = {SitedCode{code, find_sites({code})}};
    return add_probes({functions, Architecture::of(architecture), found, registers, 0x210, calls_out,
                       may_take_registers, false});
  }
  [[nodiscard]] std::string refusal() const {
    return refusal_of([&] { return patch(); });
  }
  // UR4 to UR61.
  void use_up_uniform_registers() { found.written_uniform_pairs = 0x7fff'fffc; }

  Code code = {plain(ldc), plain(fadd), plain(ffma), assemble::exit_if(assemble::always)};
  CodeSurvey found;
  unsigned registers = 32;
  bool calls_out = false;
  bool may_take_registers = true;
  unsigned architecture = hopper;
};

TEST_F(Patcher, UniformRegistersComeFirst) {
  const PatchedCode patched = patch();
  EXPECT_FALSE(patched.takes_registers);
  EXPECT_EQ(patched.registers, 32);
  EXPECT_EQ(patched.counters, (Counters{Counter::fadd, Counter::ffma}));
}

TEST_F(Patcher, ATinyKernelGetsRegistersForItsExit) {
  registers = 4;
  EXPECT_EQ(patch().registers, 8);
}

TEST_F(Patcher, AThreadsRegistersComeNext) {
  use_up_uniform_registers();
  const PatchedCode patched = patch();
  EXPECT_TRUE(patched.takes_registers);
  EXPECT_EQ(patched.registers, 42);
  EXPECT_EQ(patched.counters, (Counters{Counter::fadd, Counter::ffma}));
}

TEST_F(Patcher, AnExitWithTwoPredicatesNeedsAThreadsRegisters) {
  code.back() = assemble::exit_if(0, 1);
  found = survey(code, sm_90());
  EXPECT_TRUE(patch().takes_registers);
}

TEST_F(Patcher, AFullKernelSumsByPrecision) {
  use_up_uniform_registers();
  registers = 246;
  const PatchedCode patched = patch();
  EXPECT_EQ(patched.registers, 246);
  EXPECT_EQ(patched.counters, Counters{Counter::asked_fp32});
}

TEST_F(Patcher, AKernelThatResizesItsRegistersGetsNoMore) {
  use_up_uniform_registers();
  found.resizes_registers = true;
  EXPECT_EQ(patch().counters, Counters{Counter::asked_fp32});
}

TEST_F(Patcher, NorDoesOneWhoseBlocksMustAllFit) {
  use_up_uniform_registers();
  may_take_registers = false;
  EXPECT_EQ(patch().counters, Counters{Counter::asked_fp32});
}

TEST_F(Patcher, OtherArchitecturesGetOnlyTheFormThatTheSelfCheckCovers) {
  architecture = turing;
  EXPECT_FALSE(patch().takes_registers);
  use_up_uniform_registers();
  EXPECT_EQ(refusal(), "leaves no register free");
}

TEST_F(Patcher, ACalleeMayUseAllThatTheKernelLeaves) {
  use_up_uniform_registers();
  calls_out = true;
  EXPECT_EQ(refusal(), "leaves no register free");
}

TEST_F(Patcher, AnUnknownFirstInstructionIsNotMoved) {
  code.front() = plain(s2r);
  EXPECT_EQ(refusal(), "begins in an unknown way");
}

}  // namespace
}  // namespace flopstat::sass
