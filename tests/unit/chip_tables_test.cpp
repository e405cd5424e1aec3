// The metric tables against the real CUPTI, whose host API needs no GPU.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <regex>
#include <set>

#include "counting/counters/config_image.hpp"

namespace flopstat {
namespace {

const Api& real_api() {
  static const Api api = [] {
    Dl_info library{};
    dladdr(dlsym(RTLD_DEFAULT, "cuptiGetVersion"), &library);
    for (const char* name : {"libnvperf_host.so", "libnvperf_target.so"}) {
      dlopen(std::filesystem::path(library.dli_fname).replace_filename(name).c_str(), RTLD_LAZY);
    }
    Api linked;
#define LINK(function) linked.function = ::function;
    FLOPSTAT_CUPTI_FOR_TIMING(LINK)
    FLOPSTAT_CUPTI_FOR_COUNTING(LINK)
    // This fails with no GPU, but loads what the host API needs.
    FLOPSTAT_PARAMS(CUpti_Profiler_Initialize_Params, initialize);
    cuptiProfilerInitialize(&initialize);
    return linked;
  }();
  return api;
}

std::set<std::string> chips_that_cupti_knows() {
  FLOPSTAT_PARAMS(CUpti_Profiler_Host_GetSupportedChips_Params, query);
  real_api().check(cuptiProfilerHostGetSupportedChips(&query), "listing chips");
  return {query.ppChipNames, query.ppChipNames + query.numChips};
}

std::set<std::string> counters_of(const std::string& chip) {
  FLOPSTAT_PARAMS(CUpti_Profiler_Host_Initialize_Params, host);
  host.pChipName = chip.c_str();
  FLOPSTAT_CHECK(real_api(), cuptiProfilerHostInitialize, &host);
  FLOPSTAT_PARAMS(CUpti_Profiler_Host_GetBaseMetrics_Params, query);
  query.pHostObject = host.pHostObject;
  query.metricType = CUPTI_METRIC_TYPE_COUNTER;
  real_api().check(cuptiProfilerHostGetBaseMetrics(&query), "listing metrics");
  return {query.ppMetricNames, query.ppMetricNames + query.numMetrics};
}

std::vector<std::string> chips_with_tables() {
  std::vector<std::string> names;
  for (const Chip& chip : chips()) names.insert(names.end(), chip.names.begin(), chip.names.end());
  return names;
}

class ChipTable : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    // CUPTI 12.9 names GB20B without all its metrics, though the chip needs CUDA 13.
    const bool too_early = GetParam() == "GB20B" && CUDA_VERSION < 13000;
    if (too_early || !chips_that_cupti_knows().contains(GetParam()))
      GTEST_SKIP() << "this CUPTI is older than the chip";
  }
  const Chip& chip = *find_chip(GetParam());
};

TEST_P(ChipTable, EachPassIsOnePass) {
  ASSERT_LT(chip.passes.size(), 32U);
  const auto passes_for = [&](const Chip& table, std::size_t pass) {
    return ConfigImage(real_api(), GetParam(), table, just(pass)).hardware_passes();
  };
  for (std::size_t pass = 0; pass < chip.passes.size(); ++pass)
    EXPECT_EQ(passes_for(chip, pass), 1U) << "pass " << pass;
  for (const std::size_t pass : {instruction_pass, memory_pass})
    EXPECT_EQ(passes_for(*find_chip(GetParam(), Instructions::all), pass), 1U)
        << "with all instructions, pass " << pass;
  EXPECT_GE(ConfigImage(real_api(), GetParam(), chip, all_passes(chip)).hardware_passes(), 2U);
}

// A metric is read itself, or as its dense and sparse parts, or as the sum of narrower ones.
// NOLINTNEXTLINE(misc-no-recursion)
bool is_read(const std::string& metric, const std::set<std::string>& read, const std::set<std::string>& all) {
  if (read.contains(metric)) return true;
  if (read.contains(metric + "_sparsity_off") && read.contains(metric + "_sparsity_on")) return true;
  const std::string tensor = "sm__ops_path_tensor_";
  if (!metric.starts_with(tensor)) return false;
  const std::string path = metric.substr(tensor.size());
  const std::regex narrower(tensor +
                            (path.starts_with("src") ? "op_[a-z]+_" + path : path + "_dst_[a-z0-9]+"));
  int parts = 0;
  for (auto part = all.lower_bound(tensor); part != all.end() && part->starts_with(tensor); ++part) {
    if (!std::regex_match(*part, narrower)) continue;
    if (!is_read(*part, read, all)) return false;
    ++parts;
  }
  return parts > 0;
}

TEST_P(ChipTable, ReadsEveryInstructionAndTensorTypeOfTheChip) {
  std::set<std::string> read;
  for (const Pass& pass : chip.passes) {
    for (const Metric& metric : pass) read.insert(metric.name.substr(0, metric.name.find('.')));
  }
  const std::regex wanted(
      "sm__sass_thread_inst_executed_op_[fdh](add|mul|fma)2?_pred_on|sm__ops_path_tensor_src_(?!.*(sparsity|"
      "realtime)).*");
  const std::set<std::string> all = counters_of(GetParam());
  for (auto metric = all.lower_bound("sm__ops"); metric != all.end() && metric->starts_with("sm__");
       ++metric) {
    EXPECT_TRUE(!std::regex_match(*metric, wanted) || is_read(*metric, read, all)) << *metric;
  }
}

INSTANTIATE_TEST_SUITE_P(TuringToBlackwell, ChipTable, testing::ValuesIn(chips_with_tables()),
                         [](const auto& test) { return test.param; });

TEST(ChipTables, CoverEveryChipFromTuringOn) {
  constexpr int newest_cuda_with_tables = 13000;
  if (CUDA_VERSION > newest_cuda_with_tables) GTEST_SKIP() << "this CUPTI may know newer chips";
  for (const std::string& name : chips_that_cupti_knows()) {
    EXPECT_TRUE(name.starts_with("GV") || find_chip(name) != nullptr) << name;
  }
}

}  // namespace
}  // namespace flopstat
