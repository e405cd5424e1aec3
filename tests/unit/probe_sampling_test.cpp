// The choice of probed launches and the estimate from them, on made-up work whose results come late.
#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <random>

#include "common/estimate.hpp"
#include "model/device_stats.hpp"
#include "output/stats_export.hpp"

namespace flopstat {
namespace {

constexpr double seconds_an_fma = 1e-9;
constexpr double slowdown = 1.3;

struct Outcome {
  double truth = 0;
  double flops = 0;
  double error = 0;
  double true_seconds = 0;
  double seconds = 0;
  double upper_bound_seconds = 0;
  std::uint64_t probed = 0;

  [[nodiscard]] bool is_covered() const { return std::abs(flops - truth) <= error + (1e-9 * truth); }
};

struct Program {
  std::function<double(int launch, std::mt19937& random)> fmas;
  int launches = 5000;
  bool is_steered = false;
  double launch_seconds = 0;  // that no work accounts for
  double jitter = 0;
  unsigned seed = 1;
};

Outcome run(const Program& program) {
  constexpr std::size_t lag = 200;
  DeviceStats stats(nullptr, 1e5);
  Kernel& kernel = stats.add_kernel("kernel", {}, SkipReason::no_counters);
  kernel.probing = {.state = KernelProbing::State::has_copy, .is_steered = program.is_steered};
  Words arguments;
  LaunchGroup& launch_group = stats.launch_group_of(kernel, {{1, 1, 1}, {32, 1, 1}}, arguments);
  ProbeChoice choice;
  std::mt19937 random(program.seed);
  std::normal_distribution<double> noise(1, std::max(program.jitter, 1e-12));
  Outcome outcome;
  std::deque<std::function<void()>> results;
  for (int launch = 0; launch < program.launches; ++launch) {
    const double fmas = std::round(program.fmas(launch, random));
    const double seconds = (program.launch_seconds + (fmas * seconds_an_fma)) * noise(random);
    const double start = 2 * outcome.true_seconds;
    const bool probed = choice.wants(launch_group, false);
    launch_group.probing.submitted += probed ? 1 : 0;
    results.emplace_back([=, &stats, &launch_group] {
      Counts counts;
      counts[Counter::ffma] = fmas;
      if (probed)
        stats.add_probed({&launch_group, ProbedLaunch::State::ended, start, seconds * slowdown}, counts);
      if (!probed) stats.add_time(launch_group, start, seconds);
    });
    outcome.truth += 2 * fmas;
    outcome.true_seconds += seconds;
    for (; results.size() > (launch + 1 < program.launches ? lag : 0); results.pop_front()) results.front()();
  }
  outcome.probed = launch_group.probing.submitted;

  Profile profile;
  profile.process.seconds = 2 * outcome.true_seconds;
  export_stats(stats, {}, profile, {});
  const std::vector<WorkEstimate> estimates = estimate_work(profile);
  for (std::size_t index = 0; index < estimates.size(); ++index) {
    const WorkEstimate& estimate = estimates[index];
    EXPECT_TRUE(estimate.from_probes);
    outcome.flops += amount(estimate.groups[Group::vector].counts, Group::vector);
    outcome.error += estimate.groups[Group::vector].error;
    outcome.seconds += estimate.seconds.value_or(0);
    if (profile.work[index].time_from_probes && !estimate.probe_slowdown)
      outcome.upper_bound_seconds += estimate.seconds.value_or(0);
  }
  return outcome;
}

int covered_of_a_hundred(Program program) {
  int covered = 0;
  for (program.seed = 0; program.seed < 100; ++program.seed) covered += run(program).is_covered() ? 1 : 0;
  return covered;
}

double uniform(std::mt19937& random, double from, double to) {
  return std::uniform_real_distribution<double>(from, to)(random);
}

TEST(ProbeSampling, SteadyWorkIsProbedRarelyAndKeepsItsOwnTime) {
  const Outcome outcome = run({.fmas = [](int, auto&) { return 1e5; }});
  EXPECT_DOUBLE_EQ(outcome.flops, outcome.truth);
  EXPECT_EQ(outcome.error, 0);
  EXPECT_NEAR(outcome.seconds, outcome.true_seconds, 1e-9);
  EXPECT_EQ(outcome.upper_bound_seconds, 0);
  EXPECT_LT(outcome.probed, 50U);
}

TEST(ProbeSampling, ASingleLaunchIsExactAndItsTimeAnUpperBound) {
  const Outcome outcome = run({.fmas = [](int, auto&) { return 1e5; }, .launches = 1});
  EXPECT_EQ(outcome.flops, outcome.truth);
  EXPECT_DOUBLE_EQ(outcome.upper_bound_seconds, slowdown * outcome.true_seconds);
}

TEST(ProbeSampling, WorkThatMemorySteersIsProbedInEveryLaunch) {
  const Outcome outcome =
      run({.fmas = [](int launch, auto&) { return launch % 6 == 5 ? 8e5 : 1e5; }, .is_steered = true});
  EXPECT_EQ(outcome.probed, 5000U);
  EXPECT_EQ(outcome.flops, outcome.truth);
  EXPECT_DOUBLE_EQ(outcome.upper_bound_seconds, outcome.seconds);
}

TEST(ProbeSampling, ASlowRampIsNotTakenToRepeat) {
  const Outcome outcome = run({.fmas = [](int launch, auto&) { return 1e4 + (500.0 * launch); },
                               .launches = 2000,
                               .is_steered = true});
  EXPECT_EQ(outcome.flops, outcome.truth);
}

TEST(ProbeSampling, ALateChangeIsFoundByItsDuration) {
  const Outcome outcome = run({.fmas = [](int launch, auto&) { return launch < 4000 ? 1e5 : 7e5; }});
  EXPECT_NEAR(outcome.flops, outcome.truth, 1e-9 * outcome.truth);
  EXPECT_LT(outcome.probed, 400U);
}

TEST(ProbeSampling, AChangeThatNoProbeMetShowsInTheError) {
  const Outcome outcome = run({.fmas = [](int launch, auto&) { return launch < 4990 ? 1e5 : 7e5; }});
  EXPECT_TRUE(outcome.is_covered());
}

TEST(ProbeSampling, TheErrorCoversDriftingWork) {
  const auto drift = [](int launch, auto& random) {
    return (1e5 + (40.0 * launch)) * uniform(random, 0.99, 1.01);
  };
  EXPECT_GE(covered_of_a_hundred({.fmas = drift, .launches = 2000, .jitter = 0.02}), 95);
}

TEST(ProbeSampling, TheErrorCoversAlternatingWork) {
  const auto either = [](int, auto& random) { return uniform(random, 0, 1) < 0.3 ? 9e5 : 1e5; };
  EXPECT_GE(covered_of_a_hundred({.fmas = either, .launches = 2000, .jitter = 0.05}), 95);
}

TEST(ProbeSampling, TheErrorCoversShortKernelsWhoseTimeTellsNothing) {
  const auto any = [](int, auto& random) { return uniform(random, 10, 100); };
  EXPECT_GE(covered_of_a_hundred({.fmas = any, .launches = 2000, .launch_seconds = 2e-6, .jitter = 0.1}), 95);
}

TEST(ProbeSampling, TheErrorCoversWorkThatVariesTooLittleToBeProbedEachTime) {
  const auto nearly = [](int, auto& random) { return 1e5 * uniform(random, 0.996, 1.004); };
  EXPECT_GE(covered_of_a_hundred({.fmas = nearly, .launches = 2000, .jitter = 0.02}), 95);
}

}  // namespace
}  // namespace flopstat
