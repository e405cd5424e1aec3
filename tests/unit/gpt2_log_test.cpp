// The policy replayed over every launch of 12 recorded steps of bench/train_gpt.py.
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "simulation.hpp"
#include "state/memory_map.hpp"

namespace flopstat::test {
namespace {

using enum Counter;

constexpr std::size_t launches_before_training = 149;

Words parse_words(const std::string& hex) {
  Words words;
  for (std::size_t at = 0; at + 8 <= hex.size(); at += 8) {
    words.push_back(
        __builtin_bswap32(static_cast<std::uint32_t>(std::stoul(hex.substr(at, 8), nullptr, 16))));
  }
  return words;
}

Launch parse_launch(const std::string& line, const MemoryMap& memory) {
  std::istringstream fields(line);
  Launch launch;
  char comma = 0;
  std::string arguments;
  fields >> launch.kernel;
  for (auto* extent : {&launch.geometry.grid, &launch.geometry.block}) {
    for (std::uint32_t& size : *extent) fields >> size >> comma;
  }
  fields >> launch.geometry.shared_bytes >> arguments;
  for (const Counter counter :
       {fadd, fmul, ffma, dadd, dmul, dfma, hadd, hmul, hfma, tensor_bf16, dram_read, dram_write, l2_bytes}) {
    fields >> launch.counts[counter];
  }
  fields >> launch.seconds;
  launch.seconds *= 1e-9;
  launch.arguments = parse_words(arguments);
  memory.blank_addresses(launch.arguments);
  // The log has no machine code. The library's matrix kernels do poll.
  launch.code.uses_tensor = launch.counts[tensor_bf16] > 0;
  launch.code.tensor_types = set_of(Precision::tensor_bf16);
  return launch;
}

const std::vector<Launch>& recorded_launches() {
  static const std::vector<Launch> launches = [] {
    MemoryMap memory;
    memory.add(0x7f7000000000, {0x600000000, MemoryType::device, nullptr});
    std::ifstream file(GENERATED_DATA "/gpt2-launches.tsv");
    std::vector<Launch> all;
    std::string line;
    std::getline(file, line);
    while (std::getline(file, line)) all.push_back(parse_launch(line, memory));
    return all;
  }();
  return launches;
}

// Returns the time spent counting before the first step.
double play(Simulation& simulation, std::size_t launches = recorded_launches().size()) {
  double before_training = 0;
  for (std::size_t index = 0; index < launches; ++index) {
    if (index == launches_before_training) {
      simulation.forbid_replay();  // cuDNN creates its streams here
      before_training = simulation.spent();
    }
    simulation.launch(recorded_launches()[index]);
  }
  return before_training;
}

double ratio(const Figures& figures, const Counts& truth, Precision precision) {
  return operations(figures.counts)[precision] / operations(truth)[precision];
}

TEST(Gpt2Log, TotalsAreRightAndCheap) {
  ASSERT_EQ(recorded_launches().size(), 11185U);
  Simulation simulation(true);
  const double before_training = play(simulation);
  const Figures totals = simulation.report().totals;
  EXPECT_EQ(totals.launches, 11185U);
  EXPECT_EQ(totals.counts[tensor_bf16], simulation.truth()[tensor_bf16]);
  EXPECT_NEAR(ratio(totals, simulation.truth(), Precision::fp32), 1, 0.005);
  EXPECT_NEAR(totals.counts[dram_read] / simulation.truth()[dram_read], 1, 0.03);
  EXPECT_NEAR(totals.seconds / simulation.true_seconds(), 1, 0.01);
  EXPECT_GT(totals.counted_fraction(), 0.99);
  EXPECT_LT(before_training, 2);
  EXPECT_LT(simulation.spent() - before_training, 3.5);
  EXPECT_LT(simulation.records(), 400U) << "the log has 718 different argument lists";
}

TEST(Gpt2Log, EveryChipWithBf16CountsItAsWell) {
  for (const Chip& chip : chips()) {
    if (tensor_passes(chip, set_of(Precision::tensor_bf16)) == 0) continue;
    SCOPED_TRACE(chip.names.front());
    Simulation simulation(true, {}, chip);
    play(simulation);
    const Figures totals = simulation.report().totals;
    EXPECT_NEAR(ratio(totals, simulation.truth(), Precision::tensor_bf16), 1, 0.001);
    EXPECT_NEAR(ratio(totals, simulation.truth(), Precision::fp32), 1, 0.005);
    EXPECT_GT(totals.counted_fraction(), 0.99);
    EXPECT_LT(simulation.spent(), 6);
  }
}

TEST(Gpt2Log, EachMatrixKernelIsExact) {
  std::map<std::string, double> truth;
  for (const Launch& launch : recorded_launches()) truth[launch.kernel] += launch.counts[tensor_bf16];
  Simulation simulation(true);
  play(simulation);
  for (const Row& row : simulation.report().rows)
    EXPECT_EQ(row.figures.counts[tensor_bf16], truth[row.symbol]) << row.name;
}

// Where the given step, counted from 0, begins. Each starts with the same kernel, which it launches once.
std::size_t start_of_step(int step) {
  const std::vector<Launch>& all = recorded_launches();
  std::size_t index = launches_before_training;
  while (step > 0) step -= all.at(++index).kernel == all[launches_before_training].kernel ? 1 : 0;
  return index;
}

TEST(Gpt2Log, ItsStepsAreFound) {
  for (const bool names_the_optimizer : {true, false}) {
    DeviceStats stats(nullptr, 0);
    std::map<std::string, Kernel*> kernels;
    double now = 0;
    for (const Launch& launch : recorded_launches()) {
      Kernel*& kernel = kernels[launch.kernel];
      if (kernel == nullptr)
        kernel = &stats.add_kernel(names_the_optimizer ? launch.kernel : std::to_string(kernels.size()), {});
      Words arguments = launch.arguments;
      stats.add_time(stats.launch_group_of(*kernel, launch.geometry, arguments), now, launch.seconds);
      now += launch.seconds;
    }
    stats.digest();
    const StepsRecord steps = stats.steps().summary(now, true).steps.value_or(StepsRecord{});
    EXPECT_EQ(steps.sign, names_the_optimizer ? StepSign::optimizer : StepSign::pattern);
    EXPECT_EQ(steps.steps, 12U);
    double sixth = 0;
    for (std::size_t index = start_of_step(5), end = start_of_step(6); index < end; ++index)
      sixth += recorded_launches()[index].seconds;
    EXPECT_NEAR(steps.median_seconds, sixth, 0.01 * sixth);
  }
}

TEST(Gpt2Log, AGraphIsCountedAfterThreeStepsOfWarmUp) {
  constexpr int replays = 200;
  const std::span warm_up = std::span(recorded_launches()).first(start_of_step(3));
  const std::span graph = std::span(recorded_launches()).first(start_of_step(4)).subspan(warm_up.size());
  std::map<std::string, double> truth;
  for (const Launch& launch : warm_up) truth[launch.kernel] += launch.counts[tensor_bf16];
  for (const Launch& launch : graph) truth[launch.kernel] += replays * launch.counts[tensor_bf16];

  Simulation simulation(true);
  simulation.use_own_stream();
  play(simulation, warm_up.size());
  simulation.launch_graph(graph, replays);
  const Report report = simulation.report();
  EXPECT_EQ(report.totals.launches, warm_up.size() + (replays * graph.size()));
  EXPECT_NEAR(ratio(report.totals, simulation.truth(), Precision::tensor_bf16), 1, 0.001);
  EXPECT_NEAR(ratio(report.totals, simulation.truth(), Precision::fp32), 1, 0.02);
  EXPECT_NEAR(report.totals.seconds / simulation.true_seconds(), 1, 0.001);
  EXPECT_GT(report.totals.counted_fraction(), 0.97);
  EXPECT_LT(simulation.spent(), 6);
  for (const Row& row : std::span(report.rows).first(10)) {
    EXPECT_NE(row.figures.flop_basis(), Basis::uncounted) << row.name;
    EXPECT_NEAR(row.figures.counts[tensor_bf16], truth[row.symbol], 0.01 * truth[row.symbol]) << row.name;
  }
}

TEST(Gpt2Log, ASmallBudgetIsKeptAndItsGapsAreMarked) {
  Simulation simulation(false, {1, 0});
  play(simulation);
  const Report report = simulation.report();
  EXPECT_LT(simulation.spent(), 1.1);
  EXPECT_GT(report.totals.counted_fraction(), 0.4);
  EXPECT_LT(report.totals.counted_fraction(), 1);
  EXPECT_TRUE(report.totals.uncounted_seconds.contains(SkipReason::budget));
}

}  // namespace
}  // namespace flopstat::test
