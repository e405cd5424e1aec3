// The metric tables against a real CUPTI, whose host API needs no GPU: the toolkit's, or FLOPSTAT_CUPTI.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <regex>

#include "counting/counters/config_image.hpp"

namespace flopstat {
namespace {

void* real_cupti() {
  static void* const library = [] {
    const char* chosen = std::getenv("FLOPSTAT_CUPTI");
    const std::filesystem::path path = chosen != nullptr ? chosen : TOOLKITS_CUPTI;
    for (const char* name : {"libnvperf_host.so", "libnvperf_target.so"})
      dlopen((path.parent_path() / name).c_str(), RTLD_LAZY);
    void* opened = dlopen(path.c_str(), RTLD_NOW);
    if (opened == nullptr) throw std::runtime_error(dlerror());
    return opened;
  }();
  return library;
}

#define REAL(function) reinterpret_cast<decltype(&::function)>(dlsym(real_cupti(), #function))

const Api& real_api() {
  static const Api api = [] {
    Api real;
#define BIND(function) real.function = REAL(function);
    FLOPSTAT_CUPTI_FOR_TIMING(BIND)
    FLOPSTAT_CUPTI_FOR_COUNTING(BIND)
    // This fails with no GPU, but loads what the host API needs.
    FLOPSTAT_PARAMS(CUpti_Profiler_Initialize_Params, initialize);
    real.cuptiProfilerInitialize(&initialize);
    return real;
  }();
  return api;
}

std::vector<std::string> chips_from_turing_on() {
  CUpti_Profiler_Host_GetSupportedChips_Params query{
      CUpti_Profiler_Host_GetSupportedChips_Params_STRUCT_SIZE};
  const Api& api = real_api();
  api.check(REAL(cuptiProfilerHostGetSupportedChips)(&query), "listing chips");
  std::vector<std::string> names(query.ppChipNames, query.ppChipNames + query.numChips);
  std::erase_if(
      names, [](const std::string& name) { return std::regex_match(name, std::regex("(G[MPV]|T[0-9]).*")); });
  return names;
}

bool reads(const Chip& chip, std::size_t pass, Counter counter) {
  return std::ranges::count(chip.passes[pass], counter, &Metric::counter) > 0;
}

class ChipTable : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    constexpr std::uint32_t newest_with_tables = 130599;
    std::uint32_t version = 0;
    real_api().cuptiGetVersion(&version);
    if (version > newest_with_tables && find_chip(GetParam()) == nullptr)
      GTEST_SKIP() << "this new chip needs a table";
  }

  static std::size_t hardware_passes(const Chip& table, PassSet passes) {
    return ConfigImage(real_api(), GetParam(), table, passes).hardware_passes();
  }

  const MetricNames listed = list_metrics(real_api(), GetParam());
  const Chip chip = fit_chip(GetParam(), listed);
};

TEST_P(ChipTable, HasEveryPassAndTheBytes) {
  EXPECT_NE(find_chip(GetParam()), nullptr);
  EXPECT_EQ(chip.refused, 0U);
  // CUPTI 12.9 has no bytes at all for GB20B.
  for (const Counter bytes : {Counter::dram_read, Counter::dram_write, Counter::l2_bytes})
    EXPECT_EQ(reads(chip, memory_pass, bytes), listed.contains("lts__t_bytes")) << name(bytes);
}

TEST_P(ChipTable, EachPassIsOnePass) {
  ASSERT_LT(chip.passes.size(), 32U);
  for (std::size_t pass = 0; pass < chip.passes.size(); ++pass)
    EXPECT_EQ(hardware_passes(chip, just(pass)), 1U) << "pass " << pass;
  const Chip with_others = fit_chip(GetParam(), listed, Instructions::all);
  for (const std::size_t pass : {instruction_pass, memory_pass})
    EXPECT_EQ(hardware_passes(with_others, just(pass)), 1U) << "with all instructions, pass " << pass;
  EXPECT_GE(hardware_passes(chip, all_passes(chip)), 2U);
}

TEST_P(ChipTable, ReadsEveryInstructionAndTensorTypeOfTheChip) {
  EXPECT_EQ(unread_tensor_types(chip, listed), std::vector<std::string>());
  const std::string prefix = "sm__sass_thread_inst_executed_op_";
  const std::regex arithmetic(prefix + "[fdh](add|mul|fma)2?_pred_on");
  for (const std::string& name : listed) {
    if (!name.starts_with(prefix) || !std::regex_match(name, arithmetic)) continue;
    EXPECT_EQ(std::ranges::count(chip.passes[instruction_pass], name + ".sum", &Metric::name), 1) << name;
  }
}

TEST_P(ChipTable, WouldBeCountedUnderAnotherName) {
  const Chip unknown = fit_chip("GZ900", listed);
  EXPECT_EQ(unknown.passes[instruction_pass].size(), chip.passes[instruction_pass].size());
  EXPECT_EQ(unread_tensor_types(unknown, listed), std::vector<std::string>());
  EXPECT_EQ(unknown.refused & (just(instruction_pass) | just(memory_pass)), 0U);
  EXPECT_EQ(hardware_passes(unknown, just(memory_pass)), 1U);
}

INSTANTIATE_TEST_SUITE_P(RealCupti, ChipTable, testing::ValuesIn(chips_from_turing_on()),
                         [](const auto& test) { return test.param; });

TEST(RealCupti, ANameThatItLacksCostsOnlyItsPass) {
  Chip chip = *find_chip("GH100");
  chip.passes[2].front().name = "no__such_metric.sum";
  EXPECT_THROW(ConfigImage(real_api(), "GH100", chip, just(2)), PassRefused);
  EXPECT_EQ(ConfigImage(real_api(), "GH100", chip, just(3)).hardware_passes(), 1U);
}

}  // namespace
}  // namespace flopstat
