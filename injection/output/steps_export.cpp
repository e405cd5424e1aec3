#include "output/steps_export.hpp"

namespace flopstat {

StepsExport::StepsExport(const Steps& steps, const ProcessRecord& process, const RangeBook& ranges)
    : log_(steps.log()), summary_(steps.summary(process.seconds, process.complete)), ranges_(ranges) {
  if (!summary_.steps) return;
  for (std::size_t index = 0; index < summary_.sums.by_source.size(); ++index) {
    const LaunchLog::Source& source = log_.sources()[index];
    const Count& launches = summary_.sums.by_source[index].launches;
    if (launches.times == 0) continue;
    Count& sum = in_steps_[{&source.launch_group->successor(), source.range}];
    sum = {sum.times + launches.times, sum.seconds + launches.seconds};
  }
}

template <class Part>
Occurrences StepsExport::occurrences(const Part& part_of) const {
  Occurrences all;
  std::map<std::pair<std::uint32_t, RangeId>, double> by_kernel;
  for (std::size_t index = 0; index < summary_.sums.by_source.size(); ++index) {
    const Count part = part_of(summary_.sums.by_source[index]);
    if (part.times == 0) continue;
    all.times += part.times;
    all.seconds += part.seconds;
    by_kernel[{log_.sources()[index].kernel, log_.sources()[index].range}] += part.seconds;
  }
  if (by_kernel.empty()) return all;
  const auto [kernel, range] =
      std::ranges::max_element(by_kernel, {}, [](const auto& each) { return each.second; })->first;
  all.symbol = log_.kernels()[kernel].symbol;
  all.range = ranges_.path(range);
  return all;
}

void StepsExport::describe(DeviceRecord& device) const {
  device.steps = summary_.steps;
  device.range_times = summary_.ranges;
  SequenceRecord& sequence = device.sequence.emplace();
  for (const Gap gap : all_of<Gap>)
    sequence.gaps[gap] = occurrences([&](const SourceSums& sums) { return sums.gaps[gap]; });
  sequence.chained = occurrences([](const SourceSums& sums) { return sums.chained; });
  sequence.outer_copy_seconds = summary_.outer_copy_seconds;
}

std::optional<StepShare> StepsExport::share_of(const LaunchGroup& launch_group, RangeId range) const {
  const auto found = in_steps_.find({&launch_group, range});
  if (found == in_steps_.end()) return std::nullopt;
  double launches = 0;
  double seconds = 0;
  for (const DurationBucket& bucket : launch_group.buckets) {
    const auto slice = bucket.slices.find(range);
    if (slice == bucket.slices.end() && (range != no_range || !bucket.slices.empty())) continue;
    const Measured& measured = slice == bucket.slices.end() ? bucket : slice->second;
    launches += static_cast<double>(measured.launches);
    seconds += static_cast<double>(measured.launches) *
               (measured.traced.count > 0 ? measured.traced : bucket.time()).mean();
  }
  const auto share = [](double part, double whole) { return part < whole ? part / whole : 1; };
  return StepShare{share(static_cast<double>(found->second.times), launches),
                   share(found->second.seconds, seconds)};
}

}  // namespace flopstat
