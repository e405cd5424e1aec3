// Measuring, on workloads whose times are made up.
#include <gtest/gtest.h>

#include <atomic>
#include <latch>

#include "peaks/measurement.hpp"
#include "peaks/suite.hpp"

namespace flopstat {
namespace {

using kernels::Plan;
using kernels::Timing;

constexpr double round_seconds = 1e-6;
constexpr double clock_hz = 2e9;

// Does 1000 operations a round. `disturb` may change each timing.
class Simulated final : public kernels::Workload {
 public:
  using Disturbance = std::function<void(const Plan&, Timing&)>;
  explicit Simulated(Disturbance disturb = {}, bool correct = true)
      : disturb_(std::move(disturb)), correct_(correct) {}

  Timing time(const Plan& plan) override {
    Timing timing{round_seconds * plan.rounds * plan.runs, clock_hz};
    if (disturb_) disturb_(plan, timing);
    return timing;
  }
  bool is_correct(int /*rounds*/) override { return correct_; }
  [[nodiscard]] double amount_per_round() const override { return 1000; }

 private:
  Disturbance disturb_;
  bool correct_;
};

bool is_burst(const Plan& plan) { return plan.rest_seconds == rest_seconds; }

Measurement measured(Simulated::Disturbance disturb, const Sensor& sensor = {}) {
  Simulated workload(std::move(disturb));
  return measure(workload, 1, sensor);
}

TEST(Measurement, TellsBurstFromSustained) {
  const Peak peak = measured([](const Plan& plan, Timing& timing) {
                      if (plan.runs > 1) timing = {timing.seconds * 1.25, clock_hz / 1.25};
                    }).peak;
  EXPECT_NEAR(peak.burst.value_or(0), 1e9, 1);
  EXPECT_NEAR(peak.sustained.value_or(0), 0.8e9, 1);
  EXPECT_EQ(peak.clock_hz, 2e9);
  EXPECT_EQ(peak.sustained_clock_hz, 1.6e9);
  EXPECT_EQ(peak.throttling, std::nullopt);
}

TEST(Measurement, PassesOverOneHiccup) {
  const Measurement result = measured([bursts = 0](const Plan& plan, Timing& timing) mutable {
    if (is_burst(plan) && ++bursts == 3) timing = {timing.seconds * 3, clock_hz, 0.5};
  });
  EXPECT_NEAR(result.peak.burst.value_or(0), 1e9, 1);
  EXPECT_EQ(result.peak.spread, 0);
  EXPECT_FALSE(result.shared);
}

TEST(Measurement, ShowsUnsteadyBurstsAsSpread) {
  const Measurement result = measured([bursts = 0](const Plan& plan, Timing& timing) mutable {
    if (is_burst(plan)) timing.seconds *= 1 + (0.01 * (++bursts - 4));
  });
  EXPECT_NEAR(result.peak.burst.value_or(0), 1e9 / 0.98, 1);
  EXPECT_NEAR(result.peak.spread.value_or(0), 1 - (0.98 / 1.02), 1e-9);
}

TEST(Measurement, NoticesAnotherUserOfTheGpu) {
  EXPECT_TRUE(measured([](const Plan&, Timing& timing) { timing.lost_share = 0.5; }).shared);
}

TEST(Measurement, TakesThrottlingAndAMissingClockFromTheSensor) {
  std::atomic<int> readings = 0;
  const auto wait_for_a_reading = [&](const Plan& plan, Timing& timing) {
    timing.clock_hz.reset();
    if (is_burst(plan) || plan.runs > 1) readings.wait(readings);
  };
  const Peak peak = measured(wait_for_a_reading, [&] {
                      ++readings;
                      readings.notify_all();
                      return Conditions{1.5e9, {"power"}};
                    }).peak;
  EXPECT_EQ(peak.clock_hz, 1.5e9);
  EXPECT_EQ(peak.throttling, std::vector<std::string>{"power"});
}

TEST(Measurement, RefusesWorkThatTakesNoTime) {
  EXPECT_THROW(measured([](const Plan&, Timing& timing) { timing.seconds = 2e-6; }), std::runtime_error);
}

Case case_of(std::string case_name, Section section, decltype(Case::make) make) {
  return {std::move(case_name), section, "", "", std::move(make)};
}

kernels::WorkloadPointer steady(const flopstat::Setup& /*setup*/) { return std::make_unique<Simulated>(); }

std::vector<flopstat::Setup> gpus(int count) {
  std::vector<flopstat::Setup> setups;
  setups.reserve(static_cast<std::size_t>(count));
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    setups.push_back(
        {.gpu = {ordinal, "GPU-" + std::to_string(ordinal), "NVIDIA H100 80GB HBM3", 90, 132, 1e9}});
  }
  return setups;
}

TEST(Suite, GoesOnAfterACaseThatFailsOrIsNotSupported) {
  const Case wrong =
      case_of("wrong", Section::vector, [](auto&) { return std::make_unique<Simulated>(nullptr, false); });
  const Case absent = case_of("absent", Section::vector,
                              [](auto&) -> kernels::WorkloadPointer { throw kernels::Unsupported("why"); });
  const Case wait = case_of("wait", Section::latency, steady);
  const auto peaks = run_cases({&wrong, &absent, &wait}, gpus(1), 1).front().peaks;
  EXPECT_EQ(peaks.at("wrong").status, PeakStatus::failed);
  EXPECT_EQ(peaks.at("wrong").burst, std::nullopt);
  EXPECT_EQ(peaks.at("absent").status, PeakStatus::not_supported);
  EXPECT_EQ(peaks.at("absent").reason, "why");
  EXPECT_NEAR(peaks.at("wait").burst.value_or(0), 1e-9, 1e-15);
}

TEST(Suite, TakesTheCeilingAtTheClockSeen) {
  Case fp32 = *select(peak_cases(), std::array{std::string("fp32")}).front();
  fp32.make = steady;
  const DevicePeaks device = run_cases({&fp32}, gpus(1), 0).front();
  EXPECT_EQ(device.peaks.at("fp32").ceiling, 256 * 132 * clock_hz);
  EXPECT_EQ(device.peaks.at("fp32").datasheet, 66.9e12);
  EXPECT_EQ(device.peaks.at("fp32").sustained, std::nullopt);
  EXPECT_TRUE(device.shared) << "it ran far below that ceiling";
}

TEST(Suite, RunsOnAllGpusAtOnceAndACaseThatSpansThemOnce) {
  std::latch all_started(3);
  const Case each = case_of("each", Section::vector, [&](const flopstat::Setup& setup) {
    all_started.arrive_and_wait();
    return steady(setup);
  });
  std::atomic<int> made = 0;
  Case spanning = case_of("spanning", Section::latency, [&](const flopstat::Setup& setup) {
    ++made;
    return steady(setup);
  });
  spanning.spans_gpus = true;
  const std::vector<DevicePeaks> devices = run_cases({&each, &spanning}, gpus(3), 0);
  EXPECT_EQ(made, 1);
  EXPECT_EQ(devices.at(2).uuid, "GPU-2");
  EXPECT_EQ(devices.at(2).peaks.at("spanning").status, PeakStatus::measured);
}

TEST(Suite, MmaIsALowerBoundWhereTheGpuHasAFasterInstruction) {
  Case mma = *select(peak_cases(), std::array{std::string("tensor_bf16_mma")}).front();
  mma.make = steady;
  for (const auto& [architecture, bound] : {std::pair{80, false}, {90, true}, {100, true}, {120, false}}) {
    std::vector<flopstat::Setup> setups = gpus(1);
    setups.front().gpu.compute_capability = architecture;
    EXPECT_EQ(run_cases({&mma}, setups, 0).front().peaks.at(mma.name).lower_bound, bound) << architecture;
  }
}

Peak simulated_on(const char* gpu_name, int compute_capability, const std::string& case_name) {
  std::vector<flopstat::Setup> setups = gpus(1);
  setups.front().gpu.name = gpu_name;
  setups.front().gpu.compute_capability = compute_capability;
  setups.front().gpu.multiprocessors = 128;
  Case each = *select(peak_cases(), std::array{case_name}).front();
  each.make = steady;
  return run_cases({&each}, setups, 0).front().peaks.at(each.name);
}

TEST(Suite, AGeForceHasAPeakForEachAccumulator) {
  const Peak fp32_sums = simulated_on("NVIDIA GeForce RTX 4090", 89, "tensor_fp16_mma");
  const Peak fp16_sums = simulated_on("NVIDIA GeForce RTX 4090", 89, "tensor_fp16_acc16");
  EXPECT_FALSE(fp32_sums.lower_bound);
  EXPECT_DOUBLE_EQ(fp16_sums.ceiling.value_or(0) / fp32_sums.ceiling.value_or(1), 2);
}

TEST(Suite, AnUntriedKernelThatIsSlowSetsNoRoof) {
  EXPECT_TRUE(simulated_on("NVIDIA B200", 100, "tensor_bf16_tcgen05").lower_bound);
  EXPECT_FALSE(simulated_on("NVIDIA H200", 90, "tensor_bf16_wgmma").lower_bound);
}

}  // namespace
}  // namespace flopstat
