#include "analysis/steady.hpp"

namespace flopstat {

double share_in_steps(const WorkRecord& work) { return work.in_steps ? work.in_steps->of_seconds : 0; }

void StepWork::add(const WorkRecord& work, const WorkEstimate& estimate, const Figures& figures) {
  if (!work.in_steps) return;
  const auto [of_launches, of_seconds] = *work.in_steps;
  launches += of_launches * static_cast<double>(figures.launches);
  kernel_seconds += of_seconds * figures.seconds;
  // Where launches differ, the longer ones did more.
  const bool is_alike = work.call
                            ? !work.call->shared
                            : estimate.groups[Group::vector].same_each_launch || figures.given_seconds > 0;
  const double share = is_alike && !work.is_overflow ? of_launches : of_seconds;
  const Operations all = figures.done();
  for (const Precision precision : all_of<Precision>) {
    done[precision] += share * all[precision];
    useful[precision] += share * figures.useful[precision];
    model[precision] += share * figures.model[precision];
    seconds_at_peak[precision] += share * figures.seconds_at_peak[precision];
    if (figures.communication_seconds == 0)
      unknown_seconds[precision] += of_seconds * (figures.seconds - figures.known_seconds(precision));
  }
  const double bytes = figures.counts[Counter::dram_read] + figures.counts[Counter::dram_write];
  if (figures.measured(Group::memory) && !std::isnan(bytes)) {
    dram_bytes += share * bytes;
  } else {
    seconds_without_bytes += of_seconds * figures.seconds;
  }
}

void StepWork::add(const StepWork& other, double factor) {
  for (const auto sum : {&StepWork::launches, &StepWork::kernel_seconds, &StepWork::dram_bytes,
                         &StepWork::seconds_without_bytes})
    this->*sum += factor * other.*sum;
  for (const auto sums : {&StepWork::done, &StepWork::useful, &StepWork::model, &StepWork::seconds_at_peak,
                          &StepWork::unknown_seconds}) {
    for (const Precision precision : all_of<Precision>)
      (this->*sums)[precision] += factor * (other.*sums)[precision];
  }
}

std::optional<Precision> Steady::main_precision() const {
  const Precision main = std::ranges::max(all_of<Precision>, {}, [&](Precision each) {
    return std::pair(a_second.seconds_at_peak[each], a_second.done[each]);
  });
  return a_second.done[main] > 0 ? std::optional(main) : std::nullopt;
}

std::optional<double> Steady::dram_bytes_per_second() const {
  const bool known = a_second.seconds_without_bytes < 0.01 * a_second.kernel_seconds;
  return known ? std::optional(a_second.dram_bytes) : std::nullopt;
}

void SteadyMeter::add(const DeviceRecord& device, const StepWork& work, double seconds) {
  seconds_ += seconds;
  if (!device.steps) return;
  const StepsRecord& steps = *device.steps;
  seconds_with_steps_ += seconds;
  uuids_.insert(device.uuid);
  const bool is_first = sum_.gpus++ == 0;
  if (is_first || steps.median_seconds < shortest_step_) shortest_step_ = steps.median_seconds;
  if (is_first || steps.median_seconds > sum_.steps.median_seconds) sum_.steps = steps;
  sum_.idle_fraction += std::min(steps.idle_seconds / steps.seconds.sum, 1.0);
  sum_.launches += work.launches / steps.seconds.size();
  sum_.a_second.add(work, 1 / steps.seconds.sum);
}

std::optional<Steady> SteadyMeter::total() const {
  if (sum_.gpus == 0 || uuids_.size() < sum_.gpus || seconds_with_steps_ < 0.95 * seconds_ ||
      sum_.steps.median_seconds > 1.25 * shortest_step_)
    return std::nullopt;
  Steady steady = sum_;
  steady.idle_fraction /= static_cast<double>(steady.gpus);
  steady.launches /= static_cast<double>(steady.gpus);
  return steady;
}

}  // namespace flopstat
