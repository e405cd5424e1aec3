#include "reporters/estimate_words.hpp"

#include <fmt/format.h>

#include "reporters/words.hpp"

namespace flopstat {
namespace {

std::string_view assumption(Activity pipe) {
  constexpr EnumArray<Activity, std::string_view> words{{"FP64, if all FMA", "FP32, if all FMA",
                                                         "FP16, if all FMA", "tensor, if 16-bit",
                                                         "FP64 tensor", "tensor, if INT8"}};
  return words[pipe];
}

std::string estimated_figure(const PipeEstimate& estimate, Activity pipe) {
  if (std::isnan(estimate.per_second[pipe])) return "n/a";
  return "~" + scaled(estimate.per_second[pipe], pipe == Activity::tensor_int ? "OP/s" : "FLOP/s");
}

}  // namespace

std::string estimated_rate(const PipeEstimate& estimate, Activity pipe) {
  return fmt::format("{} {}", estimated_figure(estimate, pipe), assumption(pipe));
}

Json estimate_as_json(const std::optional<PipeEstimate>& estimate) {
  if (!estimate) return {};
  Json object = {{"gpus", estimate->gpus}, {"dram_bytes_per_second", estimate->dram_bytes_per_second}};
  for (const Activity pipe : all_of<Activity>) {
    object["per_second"][name(pipe)] = number(estimate->per_second[pipe]);
    object["active_fraction"][name(pipe)] = estimate->share(pipe);
  }
  return object;
}

}  // namespace flopstat
