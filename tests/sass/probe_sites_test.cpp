#include "sass/probe_sites.hpp"

#include <gtest/gtest.h>

#include "tests/sass/made_up_code.hpp"

namespace flopstat::sass {
namespace {

using assemble::always;
using assemble::exit_if;
using Sites = std::map<std::size_t, Site>;

Site once(Counter counter, unsigned guard = always) { return {{guard, {{counter, 1}}}}; }

TEST(ProbeSites, AJumpsTargetBeginsABlock) {
  const Code code = {plain(ldc), plain(fadd), plain(fmul), jump(3, 2), exit_if(always)};
  EXPECT_EQ(find_sites({code}).counting, (Sites{{1, once(Counter::fadd)}, {2, once(Counter::fmul)}}));
}

TEST(ProbeSites, APredicateIsReadAgainOnceItMayHaveChanged) {
  const Code code = {plain(ldc), plain(fadd, 0), plain(fadd, 0), plain(isetp), plain(fadd, 0)};
  EXPECT_EQ(find_sites({code}).counting,
            (Sites{{1, {{0, {{Counter::fadd, 2}}}}}, {4, once(Counter::fadd, 0)}}));
}

TEST(ProbeSites, AnIntegerInstructionIsCountedBeforeItChangesItsPredicate) {
  const Code code = {plain(ldc), plain(fadd, 0), plain(isetp, 0), plain(mufu, 0)};
  EXPECT_EQ(find_sites({.code = code, .with_other_instructions = true}).counting,
            (Sites{{1, {{0, {{Counter::fadd, 1}, {Counter::integer, 1}}}}}, {3, once(Counter::special, 0)}}));
}

TEST(ProbeSites, APinnedInstructionStays) {
  const Code code = {plain(ldc), plain(fadd), plain(mov)};
  EXPECT_EQ(find_sites({.code = code, .pinned = {1}}).counting, (Sites{{2, once(Counter::fadd)}}));
  EXPECT_EQ(refusal_of([&] { find_sites({.code = code, .pinned = {1, 2}}); }),
            "has arithmetic with no place for a probe");
}

TEST(ProbeSites, AnExitBeforeAllArithmeticNeedsNoProbe) {
  const Code code = {plain(ldc), exit_if(0), plain(fadd), exit_if(always)};
  EXPECT_EQ(find_sites({code}).exits, Places{3});
}

TEST(ProbeSites, AnExitIsReachedThroughSeveralJumpsBack) {
  const Code code = {plain(ldc), exit_if(0), plain(mov), jump(3, 1), plain(fadd), jump(5, 2)};
  EXPECT_EQ(find_sites({code}).exits, Places{1});
}

TEST(ProbeSites, AnExitIsReachedByALoopAroundACall) {
  const Code code = {plain(ldc), exit_if(0), call(2, 4), jump(3, 1), plain(fadd), plain(ret)};
  EXPECT_EQ(find_sites({code}).exits, Places{1});
}

// The compiler also uses a call that never returns as a jump.
TEST(ProbeSites, AnExitIsReachedByACallBack) {
  const Code code = {plain(ldc), exit_if(0), plain(fadd), call(3, 1)};
  EXPECT_EQ(find_sites({code}).exits, Places{1});
}

TEST(ProbeSites, AJumpTableMayLeadToAnyExit) {
  const Code code = {plain(ldc), exit_if(0), plain(fadd), plain(brx)};
  EXPECT_EQ(find_sites({.code = code, .jump_targets = {1}}).exits, Places{1});
}

TEST(ProbeSites, AnIndirectJumpNeedsItsTable) {
  const Code code = {plain(ldc), plain(brx), plain(fadd), plain(fmul)};
  EXPECT_EQ(refusal_of([&] { find_sites({code}); }), "jumps to places that it does not list");
}

// The first instruction's probe clears the sums.
TEST(ProbeSites, AJumpToTheStartIsRefused) {
  for (const Instruction back : {jump(2, 0), call(2, 0)}) {
    const Code code = {plain(ldc), plain(fadd), back};
    EXPECT_EQ(refusal_of([&] { find_sites({code}); }), "jumps back to its start");
  }
}

TEST(ProbeSites, AnUnknownShapeIsRefused) {
  const Code code = {plain(ldc), assemble::encode(bmma, 3U << 11U)};
  EXPECT_EQ(refusal_of([&] { find_sites({code}); }), "has an unknown form of arithmetic");
}

}  // namespace
}  // namespace flopstat::sass
