#include "model/size_needs.hpp"

namespace flopstat {
namespace {

// Up to this many, each is counted for itself.
constexpr std::size_t few_launch_groups = 16;
constexpr double alike = 0.02;

// Work that is launched this often is no passing size, and only the budget limits its counting.
bool recurs(const LaunchGroup& launch_group) {
  constexpr std::uint64_t often = 64;
  return launch_group.shape->geometry && !launch_group.is_overflow && launch_group.schedule.launches >= often;
}

// 0.5% with a fifth of the budget used, and 3% with half.
double least_share(double budget_used) { return 0.12 * budget_used * budget_used; }

// Where only the arguments change, threads say nothing of how the work does.
bool predicts(const SizeSample& sample, const Kernel& kernel) {
  return sample.relative_error() <= (kernel.shapes > few_launch_groups ? largest_useful_error : alike);
}

bool is_complete(const SizeSample& sample, std::size_t pass) {
  constexpr std::uint64_t if_alike = 3;
  constexpr std::uint64_t at_most = 8;
  if (pass != instruction_pass) return sample.size() > 0;
  return sample.size() >= at_most || (sample.size() >= if_alike && sample.relative_error() <= alike);
}

}  // namespace

void add_to_size_class(const LaunchGroup& launch_group, const Sample& sample) {
  SizeClass* const like = launch_group.shape->size_class;
  const std::optional<double> seconds =
      launch_group.last_seconds ? launch_group.last_seconds : sample.seconds;
  if (like == nullptr || !seconds) return;
  const SumsByPass before = launch_group.pooled();
  for (const auto& [pass, counter_sums] : sample.passes) {
    if (!before.contains(pass))
      like->by_pass[pass].add(counter_sums.operations.mean(), launch_group.shape->threads(), *seconds);
  }
}

void spare_by_size(LaunchGroup& launch_group, double gpu_seconds, double share_of_budget_used) {
  SizeClass* const like = launch_group.shape->size_class;
  if (like == nullptr || launch_group.kernel().launch_groups <= few_launch_groups) return;
  Needs& needs = launch_group.needs;
  // A first launch may be replayed for its FLOPs. Whether it needs more shows once it has been timed.
  if (!launch_group.last_seconds) {
    needs.for_bytes = 0;
    return;
  }
  const double least_seconds = recurs(launch_group) ? 0 : gpu_seconds * least_share(share_of_budget_used);
  // One size that is large by itself gets its own count, whatever its class says.
  constexpr double large = 0.01;
  const double own_seconds = launch_group.total_seconds();
  if (launch_group.shape->geometry && own_seconds >= std::max(large * gpu_seconds, least_seconds)) return;

  const auto is_spared = [&](std::size_t pass) {
    // The passes of a tensor count must all be of one launch group, so its class cannot gather them.
    if (launch_group.kernel().code.uses_tensor) return own_seconds < least_seconds;
    const SizeSample& sample = like->by_pass[pass];
    const double relative_cost = pass == instruction_pass ? 0.05 : 1;
    if (!is_complete(sample, pass)) return like->seconds < relative_cost * least_seconds;
    const bool will_do = pass != instruction_pass || predicts(sample, launch_group.kernel());
    return own_seconds < least_seconds ||
           (will_do && sample.could_include(launch_group.shape->threads(), *launch_group.last_seconds));
  };
  if (is_spared(instruction_pass)) {
    if (needs.for_flops != 0) launch_group.skip_reason = SkipReason::budget;
    needs.for_flops = needs.to_confirm = 0;
  }
  if (is_spared(memory_pass)) needs.for_bytes = 0;
}

void spare_hardware_passes(LaunchGroup& launch_group, double gpu_seconds, double share_of_budget_used) {
  constexpr double dearer = 4;
  if (recurs(launch_group) || launch_group.kernel().is_graph ||
      launch_group.total_seconds() >= dearer * gpu_seconds * least_share(share_of_budget_used)) {
    return;
  }
  launch_group.needs.for_bytes = 0;
  if (launch_group.needs.for_flops == 0 ||
      !(launch_group.kernel().code.uses_tensor || launch_group.shape->call))
    return;
  launch_group.needs.for_flops = launch_group.needs.to_confirm = 0;
  launch_group.skip_reason = SkipReason::budget;
}

void ask_bytes_for_size_class(LaunchGroup& launch_group, double gpu_seconds) {
  constexpr double long_run = 15;
  constexpr double worth_a_batch = 0.001;
  const SizeClass* const like = launch_group.shape->size_class;
  if (like == nullptr || like->bytes_were_asked || !launch_group.needs.is_extra || gpu_seconds < long_run ||
      like->seconds < worth_a_batch * gpu_seconds) {
    return;
  }
  launch_group.needs = {.for_bytes = just(memory_pass), .is_extra = true, .for_size_class = true};
}

}  // namespace flopstat
