#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "common/gpu_monitor.hpp"
#include "peaks/ceilings.hpp"
#include "peaks/datasheets.hpp"
#include "peaks/peak_cache.hpp"
#include "peaks/peaks_file.hpp"
#include "peaks/suite.hpp"
#include "reporters/text/peaks.hpp"

namespace flopstat {
namespace {

using Names = std::vector<std::string>;

Names selected(const Names& patterns) {
  Names names;
  for (const Case* each : select(peak_cases(), patterns)) names.push_back(each->name);
  return names;
}

TEST(Cases, AreChosenByNameWildcardPeakOrSection) {
  EXPECT_EQ(selected({"fp32"}), Names{"fp32"});
  EXPECT_EQ(selected({"l?_read", "fp64_add"}), (Names{"fp64_add", "l2_read", "l1_read"}));
  EXPECT_EQ(selected({"tensor_bf16"}),
            (Names{"tensor_bf16_tcgen05", "tensor_bf16_wgmma", "tensor_bf16_mma"}));
  EXPECT_EQ(selected({"memory", "dram_read"}).size(), 7U);
  EXPECT_THROW(selected({"fp32", "fp33"}), std::invalid_argument);
  EXPECT_THROW(selected({""}), std::invalid_argument);
}

TEST(Ceilings, MeetTheDatasheetsAtTheirClocks) {
  struct Card {
    Hardware hardware;
    double boost_hz;
  };
  int compared = 0;
  for (const auto& [hardware, boost_hz] : {Card{{"Tesla T4", 75, 40}, 1590e6},
                                           {{"NVIDIA A100-SXM4-80GB", 80, 108}, 1410e6},
                                           {{"NVIDIA A10", 86, 72}, 1695e6},
                                           {{"NVIDIA L40S", 89, 142}, 2520e6},
                                           {{"NVIDIA GeForce RTX 3090", 86, 82}, 1695e6},
                                           {{"NVIDIA GeForce RTX 4090", 89, 128}, 2520e6},
                                           {{"NVIDIA GeForce RTX 5090", 120, 170}, 2407e6}}) {
    for (const Precision precision : all_of<Precision>) {
      const std::optional<double> sheet = datasheet(hardware.name, name(precision));
      if (!sheet) continue;
      EXPECT_NEAR(ceiling(hardware, boost_hz, precision).value_or(0) / *sheet, 1, 0.02)
          << hardware.name << name(precision);
      ++compared;
    }
  }
  EXPECT_GT(compared, 35);
}

// The sources are in docs/internals/datasheets.md.
TEST(Ceilings, MeetThePublishedRatesOfOrinThorAndTheLaterBlackwells) {
  const Hardware b300{"NVIDIA GB300", 103, 160};
  const auto rate = [](Hardware hardware, double clock_hz, Precision precision) {
    return ceiling(hardware, clock_hz, precision).value_or(0);
  };
  EXPECT_NEAR(rate({"Orin", 87, 16}, 1.3e9, Precision::tensor_int8) / 85e12, 1, 0.02);
  EXPECT_NEAR(rate({"Orin", 87, 16}, 1.3e9, Precision::fp32) / 5.3e12, 1, 0.02);
  EXPECT_NEAR(rate({"NVIDIA Thor", 110, 20}, 1.57e9, Precision::tensor_fp4) / 1035e12, 1, 0.02);
  EXPECT_NEAR(rate({"NVIDIA GB10", 121, 48}, 2.5e9, Precision::tensor_fp4) / 500e12, 1, 0.02);
  EXPECT_NEAR(rate(b300, 1.9e9, Precision::tensor_fp4) / 15e15, 1, 0.02);
  EXPECT_NEAR(rate(b300, 1.9e9, Precision::tensor_bf16) / 2.5e15, 1, 0.02);
}

TEST(Ceilings, AreUnknownForAnUnknownChipOrLink) {
  EXPECT_EQ(ceiling({"Later", 130, 100}, 1e9, Precision::fp32), std::nullopt);
  EXPECT_EQ(pcie_ceiling(9, 16), std::nullopt);
  EXPECT_NEAR(pcie_ceiling(4, 16).value_or(0), 31.5e9, 0.1e9);
}

const DeviceRecord& h100() {
  static const DeviceRecord record{"GPU-1", "H100", "GH100", 90, 132, 1e9};
  return record;
}

Peak rate(double burst, bool lower_bound = false) { return {.burst = burst, .lower_bound = lower_bound}; }

Roof bf16_roof(const Peak& wgmma, const Peak& mma) {
  DevicePeaks device{"GPU-1", "H100", {{"tensor_bf16_wgmma", wgmma}, {"tensor_bf16_mma", mma}}};
  fill_in_peaks(device);
  return roof(h100(), Precision::tensor_bf16, {&device, 1}).value_or(Roof{});
}

TEST(Roofs, ComeFromTheFastestInstructionThatRan) {
  const Peak absent{PeakStatus::not_supported};
  EXPECT_EQ(bf16_roof(rate(5e14), rate(3e14, true)).rate, 5e14);
  EXPECT_EQ(bf16_roof(absent, rate(3e14)).rate, 3e14);
}

TEST(Roofs, AreTheCeilingWhereThePeakIsALowerBound) {
  const Roof limit = bf16_roof({PeakStatus::not_supported}, rate(3e14, true));
  EXPECT_EQ(limit.rate, 4096 * 132 * 1e9);
  EXPECT_FALSE(limit.measured);
}

class PeakCache : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder.data()), nullptr);
    setenv("XDG_CACHE_HOME", folder.c_str(), 1);
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  static std::optional<double> cached(const char* key) { return cached_peaks(h100()).peaks[key].burst; }
  const kernels::Gpu gpu{0, "GPU-1", "H100", 90, 132, 4};
  std::string folder = testing::TempDir() + "flopstat-XXXXXX";
};

TEST_F(PeakCache, KeepsEveryFigure) {
  const Peak full{PeakStatus::measured, "", "FLOP/s", 1, 2, 3, 4, 5, Names{"power"}, 6, 7, true};
  const DevicePeaks fresh{"GPU-1", "H100", {{"fp32", full}}};
  cache_peaks(fresh, gpu);
  const DevicePeaks again = cached_peaks(h100());
  EXPECT_EQ(peaks_as_json({&again, 1}), peaks_as_json({&fresh, 1}));
  EXPECT_TRUE(cached_peaks({.uuid = "GPU-1", .multiprocessors = 16}).peaks.empty()) << "a MIG slice of it";
}

TEST_F(PeakCache, ReplacesOnlyWhatWasMeasuredAlone) {
  cache_peaks({"GPU-1", "H100", {{"fp32", rate(1)}, {"fp64", rate(2)}, {"fp16", rate(3)}}}, gpu);
  cache_peaks({"GPU-1", "H100", {{"fp32", rate(4)}, {"fp64", {PeakStatus::failed}}}}, gpu);
  cache_peaks({"GPU-1", "H100", {{"fp16", rate(5)}}, true}, gpu);
  EXPECT_EQ(cached("fp32"), 4);
  EXPECT_EQ(cached("fp64"), 2);
  EXPECT_EQ(cached("fp16"), 3);
}

TEST_F(PeakCache, KeepsOutWhatMayNotHoldNextTime) {
  const Peak slowed{.burst = 1, .clock_hz = gpu.max_clock_hz / 2};
  cache_peaks({"GPU-1", "H100", {{"fp32", slowed}, {"tensor_bf16_wgmma", {PeakStatus::not_supported}}}}, gpu);
  EXPECT_TRUE(cached_peaks(h100()).peaks.empty());
}

TEST_F(PeakCache, AnotherClockReplacesItAll) {
  const auto at = [](double clock_hz) { return Peak{.burst = 1, .clock_hz = clock_hz}; };
  cache_peaks({"GPU-1", "H100", {{"fp32", at(4)}, {"fp64", rate(2)}}}, gpu);
  cache_peaks({"GPU-1", "H100", {{"fp32", at(3.96)}}}, gpu);
  EXPECT_EQ(cached("fp64"), 2);
  cache_peaks({"GPU-1", "H100", {{"fp32", at(3)}}}, gpu);
  EXPECT_EQ(cached("fp64"), std::nullopt);
  EXPECT_EQ(cached("fp32"), 1);
}

TEST_F(PeakCache, ADamagedFileIsReplaced) {
  cache_peaks({"GPU-1", "H100", {{"fp32", rate(1)}}}, gpu);
  std::ofstream(std::filesystem::directory_iterator(folder + "/flopstat")->path()) << "{";
  EXPECT_EQ(cached("fp32"), std::nullopt);
  cache_peaks({"GPU-1", "H100", {{"fp32", rate(2)}}}, gpu);
  EXPECT_EQ(cached("fp32"), 2);
}

TEST(PeaksText, FitsEightyColumnsWithEveryCase) {
  const Peak wide{PeakStatus::measured, "",      "",      1.23e15, 1.23e15, 0.123, 1830e6, 1700e6,
                  Names{"power"},       1.23e15, 1.23e15, true};
  DevicePeaks device{"GPU-1", "B200", {}};
  for (const Case* each : select(peak_cases(), Names{"tensor"})) device.peaks[each->name] = wide;
  std::istringstream lines(peaks_as_text({&device, 1}));
  std::size_t widest = 0;
  for (std::string line; std::getline(lines, line);) widest = std::max(widest, line.size());
  EXPECT_GT(widest, 70U);
  EXPECT_LE(widest, 80U);
}

TEST(PeaksText, MarksBoundsThrottlingGapsAndSharing) {
  Peak bound = rate(6e14, true);
  bound.clock_hz = 1830e6;
  bound.sustained_clock_hz = 1700e6;
  bound.throttling = Names{"thermal"};
  const DevicePeaks device{
      "GPU-1", "B200", {{"tensor_fp16_mma", bound}, {"bf16", {PeakStatus::not_supported, "why"}}}, true};
  const std::string text = peaks_as_text({&device, 1});
  for (const char* part : {">600 T", "1830/1700t", "A lower bound", "Throttled by: thermal",
                           "bf16: not supported (why)", "Something else was using"}) {
    EXPECT_NE(text.find(part), std::string::npos) << part << " is not in\n" << text;
  }
}

}  // namespace
}  // namespace flopstat
