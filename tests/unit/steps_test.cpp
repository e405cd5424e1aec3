// Steps, gaps and ranges' times, on made-up programs.
#include <gtest/gtest.h>

#include <random>

#include "model/device_stats.hpp"
#include "output/stats_export.hpp"

namespace flopstat {
namespace {

constexpr double us = 1e-6;
constexpr const char* optimizer = "multi_tensor_apply_kernel";

class Program {
 public:
  void run(const std::string& name, double seconds = 100 * us, std::uint32_t shared_bytes = 0) {
    stats.add_time(launch_group(name, shared_bytes), now, seconds);
    now += seconds;
  }
  LaunchGroup& launch_group(const std::string& name, std::uint32_t shared_bytes = 0) {
    Kernel*& kernel = kernels_[name];
    if (kernel == nullptr) kernel = &stats.add_kernel(name, {});
    Words none;
    return stats.launch_in(stats.launch_group_of(*kernel, {.shared_bytes = shared_bytes}, none), range_);
  }
  void layers(int count, double seconds = 100 * us) {
    for (int layer = 0; layer < count; ++layer) {
      for (const char* name : {"norm", "product", "attention", "product"}) run(name, seconds);
    }
  }
  void train(int micro_batches = 1) {
    for (int batch = 0; batch < micro_batches; ++batch) {
      run("embedding");
      layers(4);
      run("loss");
    }
    for (int chunk = 0; chunk < 3; ++chunk) run(optimizer);
  }
  void copy(Route route, double seconds) {
    stats.steps().log().add_copy(route, now, seconds);
    now += seconds;
  }
  void pause(double seconds) {
    stats.add_pause(now, seconds);
    now += seconds;
  }
  void enter(const std::string& name) {
    range_ = ranges_.find_or_add({&name, 1}, 0);
    stats.steps().ranges().add({++visit_, std::llround(now * 1e9), {name}});
  }
  void leave() {
    range_ = no_range;
    stats.steps().ranges().add({visit_, std::llround(now * 1e9), {}});
  }

  Profile profile() {
    stats.digest();
    Profile profile{.process = {.complete = true, .seconds = now}};
    export_stats(stats, {}, profile, ranges_);
    return profile;
  }
  // Of no steps, if none were found.
  StepsRecord steps() { return profile().devices[0].steps.value_or(StepsRecord{}); }
  SequenceRecord sequence() { return profile().devices[0].sequence.value_or(SequenceRecord{}); }

  DeviceStats stats{nullptr, 0};
  double now = 0;

 private:
  std::map<std::string, Kernel*> kernels_;
  RangeBook ranges_;
  RangeId range_ = no_range;
  std::uint64_t visit_ = 0;
};

std::mt19937 dice() { return std::mt19937(1); }  // NOLINT(cert-msc*,bugprone-random-generator-seed)

TEST(Steps, AreTheOptimizersThoughShapesChange) {
  Program program;
  std::mt19937 random = dice();
  for (int tensor = 0; tensor < 30; ++tensor) program.run("initialise");
  program.now += 9;
  for (int step = 0; step < 27; ++step) {
    for (int batch = 0; batch < 4; ++batch) {
      const auto length = static_cast<std::uint32_t>(200 + (random() % 800));
      program.run("embedding");
      program.layers(4, length * us);
      program.run("product_" + std::to_string(length / 50), length * us, length);
      if (length < 400) program.run("split_k_reduce");
    }
    for (int chunk = 0; chunk < 15; ++chunk) program.run(optimizer);
  }
  const StepsRecord steps = program.steps();
  EXPECT_EQ(steps.sign, StepSign::optimizer);
  EXPECT_EQ(steps.steps, 27U);
  EXPECT_NEAR(steps.seconds.mean(), (program.now - 9) / 27, 0.002);
  EXPECT_NEAR(steps.startup_seconds, 9, 0.1);
}

TEST(Steps, TooFewOfTheOptimizersAreNotReplacedByMicroBatches) {
  Program program;
  for (int step = 0; step < 3; ++step) program.train(32);
  EXPECT_EQ(program.steps().steps, 0U);
}

TEST(Steps, AreNotEpochs) {
  Program program;
  for (int epoch = 0; epoch < 8; ++epoch) {
    for (int step = 0; step < 20; ++step) program.train();
    for (int batch = 0; batch < 4; ++batch) program.layers(4);
    program.run("ArgMaxOps");
  }
  EXPECT_EQ(program.steps().steps, 160U);
  EXPECT_NEAR(program.steps().median_seconds, 2100 * us, us);
}

TEST(Steps, OfGenerationAreTokens) {
  Program program;
  for (int request = 0; request < 10; ++request) {
    program.run("mask");
    for (int token = 0; token < 100; ++token) {
      program.layers(8, token == 0 ? 200 * us : 100 * us);
      program.run("reduce_kernel<ArgMaxOps>");
    }
  }
  EXPECT_EQ(program.steps().sign, StepSign::token);
  EXPECT_EQ(program.steps().steps, 1000U);
  EXPECT_NEAR(program.steps().median_seconds, 3300 * us, us);
}

TEST(Steps, AreNotLayers) {
  Program program;
  for (int step = 0; step < 10; ++step) {
    program.layers(32);
    program.run("head");
  }
  EXPECT_EQ(program.steps().steps, 10U);
}

TEST(Steps, AreNotLengthenedByALogLine) {
  Program program;
  for (int step = 0; step < 200; ++step) {
    program.layers(12);
    program.run("head");
    if (step % 10 == 0) program.run("mean");
  }
  EXPECT_EQ(program.steps().steps, 200U);
}

TEST(Steps, AreNotGuessed) {
  Program scattered;
  std::mt19937 random = dice();
  for (int launch = 0; launch < 5000; ++launch) scattered.run(std::to_string(random() % 12));
  EXPECT_EQ(scattered.steps().steps, 0U);

  Program sweep;
  Program sizes;
  Program phases;
  for (std::uint32_t launch = 0; launch < 600; ++launch) {
    sweep.run("flush");
    sweep.run("product", 100 * us, launch / 50);
    sizes.run("product", us * (1U << (launch / 50)));
    phases.run(std::to_string(launch / 200));
  }
  EXPECT_EQ(sweep.steps().steps, 0U);
  EXPECT_EQ(sizes.steps().steps, 0U);
  EXPECT_EQ(phases.steps().steps, 0U);
}

TEST(Steps, LeaveOutWarmUpPausesAndARecompilation) {
  Program program;
  program.pause(1);
  for (int step = 0; step < 40; ++step) {
    program.train();
    program.now += (step == 0 ? 5 : 900 * us) + (step == 20 ? 2 : 0);
    if (step == 5) program.pause(0.5);
    if (step == 6) program.pause(50 * us);
  }
  const StepsRecord steps = program.steps();
  EXPECT_EQ(steps.steps, 40U);
  EXPECT_EQ(steps.seconds.count, 36U);
  EXPECT_NEAR(steps.seconds.max, 3000 * us, us);
  EXPECT_NEAR(steps.idle_seconds / steps.seconds.sum, 0.3, 1e-4);
  EXPECT_NEAR(steps.startup_seconds, 5, 0.01);
  EXPECT_EQ(steps.slow_steps, 1U);
  EXPECT_NEAR(steps.slow_seconds, 2, 0.01);
}

TEST(Steps, KeepALoaderThatStallsRegularly) {
  Program program;
  for (int step = 0; step < 81; ++step) {
    program.train();
    if (step % 8 == 4) program.now += 0.1;
  }
  EXPECT_EQ(program.steps().slow_steps, 0U);
  EXPECT_NEAR(program.steps().idle_seconds, 1, 1e-4);
  EXPECT_EQ(program.sequence().gaps[Gap::stall].times, 10U);
  EXPECT_EQ(program.sequence().gaps[Gap::stall].symbol, "embedding");
}

TEST(Steps, ARangeSaysHowManyLaunchesMakeOne) {
  Program program;
  for (int warm_up = 0; warm_up < 7; ++warm_up) program.run("stencil");
  for (int step = 0; step < 12; ++step) {
    program.enter("time step " + std::to_string(step));
    for (int sweep = 0; sweep < 5; ++sweep) program.run("stencil");
    program.leave();
  }
  const StepsRecord steps = program.steps();
  EXPECT_EQ(steps.marker, "time step");
  EXPECT_EQ(steps.steps, 12U);
  EXPECT_NEAR(steps.median_seconds, 500 * us, us);
}

TEST(Steps, EachRecordHasItsShareOfThem) {
  Program program;
  for (int warm_up = 0; warm_up < 10; ++warm_up) program.run("loss");
  program.run("initialise");
  for (int step = 0; step < 10; ++step) program.train();
  const Profile profile = program.profile();
  std::map<std::string, double> shares;
  for (const WorkRecord& work : profile.work)
    shares[profile.kernels[work.kernel].symbol] = work.in_steps.value_or(StepShare{}).of_launches;
  EXPECT_EQ(shares.at("initialise"), 0);
  EXPECT_DOUBLE_EQ(shares.at("loss"), 9.0 / 20);
  EXPECT_DOUBLE_EQ(shares.at("product"), 9.0 / 10);
}

TEST(Steps, AreFoundInRecordsThatComeThreadByThread) {
  Program program;
  for (int batch = 0; batch < 4; ++batch) {
    for (const int thread : {1, 0}) {
      for (int launch = 0; launch < 5 * 10; ++launch) {
        const int step = (5 * batch) + (launch / 10);
        const double start = ((30 * step) + (10 * thread) + (launch % 10)) * 100 * us;
        program.stats.add_time(program.launch_group(thread == 0 ? "forward" : "backward"), start, 100 * us);
      }
      program.stats.digest();
    }
  }
  const StepsRecord steps = program.steps();
  EXPECT_EQ(steps.steps, 20U);
  EXPECT_NEAR(steps.idle_seconds / steps.seconds.sum, 1.0 / 3, 1e-4);
}

TEST(Steps, UntracedLaunchesQueueUp) {
  Program program;
  program.layers(1);
  for (int step = 1; step <= 20; ++step) {
    for (const char* name : {"norm", "product", "attention", "product"})
      ASSERT_TRUE(program.stats.add_untraced(program.launch_group(name), step * 1000 * us));
  }
  const StepsRecord steps = program.steps();
  EXPECT_NEAR(steps.median_seconds, 1000 * us, us);
  EXPECT_NEAR(steps.idle_seconds / steps.seconds.sum, 0.6, 1e-3);
}

TEST(Steps, OutlastTheLog) {
  Program program;
  constexpr std::uint64_t count = 2 * LaunchLog::capacity / 21;
  program.enter("all");
  for (std::uint64_t step = 0; step < count; ++step) {
    program.train();
    program.now += 900 * us;
    if (step % 1000 == 0) program.stats.digest();
    ASSERT_LE(program.stats.steps().log().launches().size(), LaunchLog::capacity);
  }
  const DeviceRecord device = program.profile().devices[0];
  const StepsRecord steps = device.steps.value_or(StepsRecord{});
  EXPECT_EQ(steps.steps, count);
  EXPECT_EQ(steps.seconds.count, count - 1);
  EXPECT_NEAR(steps.median_seconds, 3000 * us, us);
  EXPECT_NEAR(device.range_times.at(0).idle_seconds, count * 900 * us, 1e-3);
}

TEST(Steps, OfALaterLoopReplaceThoseOfAShorterOne) {
  Program program;
  for (std::size_t launch = 0; launch < LaunchLog::capacity; ++launch) {
    program.run("benchmark", us);
    if (launch % 10'000 == 0) program.stats.digest();
  }
  for (int step = 0; step < 10; ++step) {
    program.train(1000);
    program.stats.digest();
  }
  EXPECT_EQ(program.steps().sign, StepSign::optimizer);
  EXPECT_EQ(program.steps().steps, 10U);
}

TEST(Gaps, AreToldApartByWhatIsInThem) {
  Program program;
  for (int step = 0; step < 11; ++step) {
    program.run("solve");
    program.now += 10 * us;
    program.run("residual");
    program.copy(Route::to_host, 2 * us);
    program.now += 30 * us;
    program.run("update");
    program.copy(Route::to_device, 4000 * us);
  }
  const SequenceRecord sequence = program.sequence();
  EXPECT_NEAR(sequence.gaps[Gap::launch].seconds, 100 * us, us);
  EXPECT_NEAR(sequence.gaps[Gap::read_back].seconds, 300 * us, us);
  EXPECT_EQ(sequence.gaps[Gap::read_back].symbol, "residual");
  EXPECT_NEAR(sequence.gaps[Gap::copy_to_device].seconds, 0.04, us);
  EXPECT_EQ(sequence.gaps[Gap::stall].times, 0U);
}

TEST(RangeTimes, AreTheHostsWithTheIdleTimeMeanwhile) {
  Program program;
  for (int step = 0; step < 3; ++step) {
    program.enter("load");
    program.now += 0.01;
    program.leave();
    program.enter("compute");
    program.run("solve", 0.02);
    program.pause(1);
    program.now += 0.005;
    program.leave();
  }
  const std::vector<RangeTimeRecord> times = program.profile().devices[0].range_times;
  ASSERT_EQ(times.size(), 2U);
  EXPECT_EQ(times[0].range, "load");
  EXPECT_EQ(times[0].entries, 3U);
  EXPECT_NEAR(times[0].idle_seconds, 0.03, us);
  EXPECT_NEAR(times[1].seconds, 0.075, us);
  EXPECT_NEAR(times[1].idle_seconds, 0.015, us);
}

}  // namespace
}  // namespace flopstat
