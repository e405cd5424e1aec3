#include "analysis/history.hpp"

#include <gtest/gtest.h>

#include <array>

#include "analysis/gpu_use.hpp"

namespace flopstat {
namespace {

using Bins = std::vector<double>;

Series fp32_series(double bin_seconds, const Bins& bins) {
  Series series{.bin_seconds = bin_seconds, .busy = Bins(bins.size(), bin_seconds)};
  series.operations[Precision::fp32] = bins;
  return series;
}

Bins fitted_to(double total, const Series& series) {
  Operations done;
  done[Precision::fp32] = total;
  return fitted(series, done, 0).operations[Precision::fp32];
}

TEST(History, ASeriesKeepsItsShapeAndTakesTheReportsTotal) {
  EXPECT_EQ(fitted_to(8, fp32_series(1, {1, 0, 3})), (Bins{2, 0, 6}));
  EXPECT_EQ(fitted_to(6, fp32_series(1, {0, 0, 0})), (Bins{2, 2, 2}));
  EXPECT_EQ(fitted_to(0, fp32_series(1, {1, 0, 3})), Bins{});
}

TEST(History, WorkThatTheLibraryDidNotCountGoesWhereItRan) {
  Series series = fp32_series(1, {4, 0, 0});
  series.uncounted = {0, 1, 0.5};
  EXPECT_EQ(fitted_to(10, series), (Bins{4, 4, 2}));
}

TEST(History, TracksWithOtherStartsAndBinsShareOneAxis) {
  const std::array tracks = {Track{.start = 0, .series = fp32_series(2, {10, 20})},
                             Track{.start = 1.5, .series = fp32_series(1, {2, 4, 8})}};
  const Series whole = merged(tracks);
  EXPECT_EQ(whole.bin_seconds, 2);
  EXPECT_EQ(whole.operations[Precision::fp32], (Bins{11, 29, 4}));
  EXPECT_EQ(whole.busy, (Bins{2.5, 4, 0.5}));
}

TEST(History, ProcessesFarApartDoNotMakeManyBins) {
  const std::array tracks = {Track{.start = 0, .series = fp32_series(0.001, {1})},
                             Track{.start = 1e6, .series = fp32_series(0.001, {2})}};
  const Bins bins = merged(tracks).operations[Precision::fp32];
  EXPECT_LE(bins.size(), 256);
  EXPECT_EQ(std::pair(bins.front(), bins.back()), std::pair(1.0, 2.0));
}

TEST(History, TheBestIntervalIsATwentiethOfTheRun) {
  Bins bins(40, 1);
  bins[7] = 9;
  bins[20] = bins[21] = 6;
  const Interval best = best_interval(fp32_series(0.5, bins), Precision::fp32).value_or(Interval{});
  EXPECT_EQ((std::array{best.start, best.seconds, best.rate}), (std::array<double, 3>{10, 1, 12}));
  EXPECT_FALSE(best_interval(fp32_series(0.5, bins), Precision::fp64));
}

TEST(GpuUse, ProcessesOnOneGpuDoNotMultiplyItsEnergy) {
  GpuUseMeter meter;
  const auto add = [&](const char* gpu, double first, double last) {
    meter.add({.uuid = gpu, .vitals = {.energy = EnergySpan{first, last}}}, {});
  };
  add("a", 100, 200);
  add("a", 120, 130);
  add("a", 150, 250);
  add("a", 400, 410);
  add("b", 100, 101);
  EXPECT_EQ(meter.total().joules, 161);
  meter.add({.uuid = "c"}, {});
  EXPECT_FALSE(meter.total().joules);
}

}  // namespace
}  // namespace flopstat
