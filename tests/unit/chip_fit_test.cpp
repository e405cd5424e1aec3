// tests/cupti fits the tables to what real CUPTIs list.
#include "common/chip_fit.hpp"

#include <gtest/gtest.h>

namespace flopstat {
namespace {

MetricNames names_in(const Chip& chip) {
  MetricNames names;
  for (const Pass& pass : chip.passes) {
    for (const Metric& metric : pass) names.insert(metric.name.substr(0, metric.name.find('.')));
  }
  return names;
}

TEST(ChipFit, AMissingTypeCostsItsPassAndMissingBytesNothing) {
  MetricNames listed = names_in(*find_chip("GA102"));
  listed.erase("sm__ops_path_tensor_src_bf16_dst_fp32");
  listed.erase("lts__t_bytes");
  const Chip chip = fit_chip("GA102", listed);
  EXPECT_EQ(chip.refused, tensor_passes(chip, set_of(Precision::tensor_bf16)));
  EXPECT_FALSE(names_in(chip).contains("lts__t_bytes"));
}

TEST(ChipFit, AnUnknownChipTakesNamesButNoMeasuredRates) {
  MetricNames listed = names_in(*find_chip("GH100"));
  listed.insert("sm__ops_path_tensor_src_bf16_dst_fp32");
  listed.insert("sm__ops_path_tensor_src_tf32_dst_fp32");
  listed.insert("sm__ops_path_tensor_src_fp16");
  const Chip chip = fit_chip("GZ900", listed);
  EXPECT_EQ(chip.refused, 0U);
  EXPECT_FALSE(explains_activity(chip));
  EXPECT_TRUE(names_in(chip).contains("sm__ops_path_tensor_op_hgmma_src_fp16"));
}

TEST(ChipFit, ATypeThatNoTableHasKeepsEverySearchOpen) {
  MetricNames listed = names_in(*find_chip("GA102"));
  listed.insert("sm__ops_path_tensor_src_fp2");
  const Chip chip = fit_chip("GZ900", listed);
  EXPECT_EQ(unread_tensor_types(chip, listed), std::vector<std::string>{"sm__ops_path_tensor_src_fp2"});
  EXPECT_NE(tensor_passes(chip, set_of(Precision::tensor_bf16)) & chip.refused, 0U);
}

}  // namespace
}  // namespace flopstat
