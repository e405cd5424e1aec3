// The search for a kernel's tensor operations, on each chip's table.
#include <gtest/gtest.h>

#include <algorithm>

#include "simulation.hpp"

namespace flopstat::test {
namespace {

using enum Precision;

constexpr double each_launch = 1 << 20;
constexpr PrecisionSet tcgen05_floats = set_of(tensor_fp16, tensor_bf16, tensor_tf32);

Launch product(Precision type, PrecisionSet in_code) {
  Launch launch = fma_launch(10);
  launch.code.add_tensor(in_code);
  launch.counts[counter_of(type)] = each_launch;
  return launch;
}

Launch in_call(Launch launch, Precision type) {
  launch.call = {.routine = "gemm", .precision = type, .flop = each_launch, .is_products = true};
  return launch;
}

std::vector<Precision> types_of(const Chip& chip) {
  std::vector<Precision> types;
  for (const Precision type : all_of<Precision>) {
    for (const Pass& pass : chip.passes) {
      const bool has_it = std::ranges::count(pass, counter_of(type), &Metric::counter) > 0;
      if (has_it && std::ranges::count(types, type) == 0) types.push_back(type);
    }
  }
  return types;
}

void expect_all_counted(Simulation& simulation) {
  const Figures totals = simulation.report().totals;
  EXPECT_EQ(operations(totals.counts).values, operations(simulation.truth()).values);
  EXPECT_EQ(totals.counted_fraction(), 1);
  EXPECT_LT(totals.relative_error().value_or(1), 0.01);
}

class OnEachChip : public testing::TestWithParam<const Chip*> {
 protected:
  const Chip& chip = *GetParam();
};

TEST_P(OnEachChip, EveryTypeIsFoundWhateverTheCodeSays) {
  for (const Precision type : types_of(chip)) {
    const PrecisionSet misread = set_of(type == tensor_fp16 ? tensor_int8 : tensor_fp16);
    for (const PrecisionSet in_code : {set_of(type), any_precision, misread}) {
      for (const bool replayable : {false, true}) {
        SCOPED_TRACE(testing::Message() << name(type) << ", code " << in_code << ", replay " << replayable);
        Simulation simulation(replayable, {20, 0}, chip);
        simulation.launch(product(type, in_code), 300);
        expect_all_counted(simulation);
      }
    }
  }
}

TEST_P(OnEachChip, AKernelOfTwoTypesGetsBoth) {
  const std::vector<Precision> types = types_of(chip);
  if (types.empty()) GTEST_SKIP() << "it has no tensor cores";
  Launch launch = product(types.front(), set_of(types.front(), types.back()));
  launch.counts[counter_of(types.back())] = 3 * each_launch;
  Simulation simulation(false, {20, 0}, chip);
  simulation.launch(launch, 300);
  expect_all_counted(simulation);
}

TEST_P(OnEachChip, APureProductTakesOnePassBeyondTheFirstTwo) {
  if (std::ranges::count(types_of(chip), tensor_bf16) == 0) GTEST_SKIP() << "it has no BF16";
  for (const Launch& launch :
       {product(tensor_bf16, set_of(tensor_bf16)), in_call(product(tensor_bf16, any_precision), tensor_bf16),
        in_call(product(tensor_fp16, tcgen05_floats), tensor_fp16)}) {
    Simulation simulation(false, {20, 0}, chip);
    simulation.launch(launch, 300);
    expect_all_counted(simulation);
    EXPECT_LE(simulation.passes_read(), 3);
  }
}

INSTANTIATE_TEST_SUITE_P(Tables, OnEachChip, testing::ValuesIn([] {
                           std::vector<const Chip*> tables;
                           for (const Chip& chip : chips()) tables.push_back(&chip);
                           return tables;
                         }()),
                         [](const auto& test) { return std::string(test.param->names.front()); });

// cuBLAS can emulate FP32 with BF16.
TEST(TensorSearch, GoesOnWhenTheCallsTypeHoldsNothing) {
  Simulation simulation(false, {20, 0}, *find_chip("GB100"));
  simulation.launch(in_call(product(tensor_bf16, tcgen05_floats), tensor_tf32), 300);
  expect_all_counted(simulation);
}

TEST(TensorSearch, AReplayReadsOnlyTheKernelsTypes) {
  Simulation simulation(true, {}, *find_chip("GB110"));
  simulation.launch(product(tensor_bf16, set_of(tensor_bf16)));
  expect_all_counted(simulation);
  EXPECT_EQ(simulation.passes_read(), 3);
}

TEST(TensorSearch, WhatWasFoundBeforeTheEndIsKeptAndMarkedUnsure) {
  Simulation simulation(false, {}, *find_chip("GB110"));
  simulation.launch(product(tensor_bf16, any_precision), 12);
  const Figures totals = simulation.report().totals;
  EXPECT_EQ(totals.counts[Counter::tensor_bf16], 12 * each_launch);
  EXPECT_EQ(totals.basis[Group::tensor], Basis::sampled);
  EXPECT_GT(totals.relative_error().value_or(0), 0.99);
}

}  // namespace
}  // namespace flopstat::test
