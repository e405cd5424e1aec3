#include "reporters/text/validation.hpp"

#include <gtest/gtest.h>

namespace flopstat {
namespace {

constexpr int runs = 4;
constexpr double amount_of_a_run = 1e12;
constexpr double seconds_of_a_run = 0.004;

// What the report would say of a kernel that executed these in each run.
Figures kernel(std::initializer_list<std::pair<Counter, double>> counts, double seconds = seconds_of_a_run) {
  Figures figures;
  figures.launches = runs;
  figures.seconds = runs * seconds;
  figures.time.add(seconds);
  for (const auto& [counter, count] : counts) figures.counts[counter] = runs * count;
  return figures;
}

Check checked(const std::string& case_name, const std::vector<Figures>& kernels) {
  const Reference reference{select(reference_cases(), {&case_name, 1}).front(), 1, amount_of_a_run,
                            seconds_of_a_run};
  return compare(reference, kernels, runs);
}

bool passes(const std::string& case_name, const Figures& figures) {
  return checked(case_name, {figures}).verdict == Grade::passed;
}

using enum Counter;

TEST(Validation, OurOwnKernelsMustBeExact) {
  EXPECT_TRUE(passes("fp32", kernel({{ffma, 5e11}})));
  EXPECT_FALSE(passes("fp32", kernel({{ffma, 5e11}, {fadd, 1}})));
  EXPECT_FALSE(passes("fp32", kernel({{ffma, 5e11 - 1}})));
  EXPECT_FALSE(passes("fp32", kernel({{ffma, 5e11}, {dadd, 1}})));
  EXPECT_FALSE(passes("tensor_bf16_mma", kernel({{tensor_fp16, 1e12}})));
}

TEST(Validation, ACopyMustCountNothing) {
  EXPECT_TRUE(passes("dram_copy", kernel({})));
  EXPECT_FALSE(passes("int32", kernel({{hfma, 1}})));
}

TEST(Validation, UnknownIsNotZero) {
  Figures uncounted = kernel({});
  uncounted.basis[Group::vector] = Basis::uncounted;
  EXPECT_EQ(checked("dram_copy", {uncounted}).reason, "it was not counted");
  EXPECT_EQ(checked("dram_copy", {}).reason, "it was not timed");
}

TEST(Validation, TheCompilerChoosesTheInstructionsOfSomeCases) {
  EXPECT_TRUE(passes("fp32_div", kernel({{ffma, 5e12}})));
  EXPECT_FALSE(passes("fp32_div", kernel({{ffma, 5.1e12}})));
  EXPECT_FALSE(passes("fp32_div", kernel({})));
  EXPECT_TRUE(passes("fp16_add", kernel({{hadd, 2.5e11}, {hfma, 2.5e11}})));
  EXPECT_FALSE(passes("fp16_add", kernel({{hfma, 2.5e11}})));
}

TEST(Validation, ALibraryMayDoALittleMoreInSeveralKernels) {
  const Check check =
      checked("dgemm_nt", {kernel({{tensor_fp64, 1e12}}, 0.003), kernel({{dmul, 1e8}}, 0.001)});
  EXPECT_EQ(check.verdict, Grade::passed);
  EXPECT_EQ(check.counted, 1.0001e12);
  EXPECT_FALSE(passes("sgemm_nn", kernel({{ffma, 5.1e11}})));
  EXPECT_FALSE(passes("sgemm_nn", kernel({{ffma, 4.999e11}})));
}

TEST(Validation, TimesMustAgreeWithinThreePercent) {
  EXPECT_TRUE(passes("fp32", kernel({{ffma, 5e11}}, 0.0041)));
  EXPECT_EQ(checked("fp32", {kernel({{ffma, 5e11}}, 0.0042)}).reason, "the reported time is off by +5.0%");
}

TEST(Validation, FailsOnOneMismatchOrWhenNothingRan) {
  const Check good = checked("fp32", {kernel({{ffma, 5e11}})});
  const Check skipped{good.of, Grade::skipped, "why"};
  EXPECT_TRUE((Validation{"", {good, skipped}, {}}.passed()));
  EXPECT_FALSE((Validation{"", {skipped}, {}}.passed()));

  const Validation mixed{"", {good, checked("fp64", {kernel({{dfma, 4e11}})})}, {}};
  EXPECT_FALSE(mixed.passed());
  const std::string text = validation_as_text(mixed);
  EXPECT_NE(text.find("expected 1000000000000 operations; counted 800000000000"), std::string::npos) << text;
  EXPECT_TRUE(text.ends_with("FAILED: 1 of 2 cases.\n"));
}

}  // namespace
}  // namespace flopstat
