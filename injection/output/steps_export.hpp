#pragma once

#include <map>

#include "model/steps.hpp"

namespace flopstat {

// A summary of Steps, as the profile's records have it.
class StepsExport {
 public:
  StepsExport(const Steps& steps, const ProcessRecord& process, const RangeBook& ranges);

  void describe(DeviceRecord& device) const;
  // Nothing if none of those launches was in a measured step.
  [[nodiscard]] std::optional<StepShare> share_of(const LaunchGroup& launch_group, RangeId range) const;

 private:
  template <class Part>
  [[nodiscard]] Occurrences occurrences(const Part& part_of) const;

  const LaunchLog& log_;
  const Steps::Summary& summary_;
  const RangeBook& ranges_;
  std::map<std::pair<const LaunchGroup*, RangeId>, Count> in_steps_;
};

}  // namespace flopstat
