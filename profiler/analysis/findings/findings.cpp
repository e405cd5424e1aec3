#include "analysis/findings/findings.hpp"

#include <fmt/format.h>

#include "analysis/kernel_names.hpp"
#include "analysis/run_figures.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

bool is_a_wait(Cause cause) {
  return cause == Cause::host_bound || cause == Cause::sync || cause == Cause::transfer;
}

std::string place_of(const Site& site) {
  if (!site.code.module.empty()) return site.code.module;
  if (site.code.says_all && !site.code.line.empty()) return site.code.line;
  if (!site.range.empty()) return site.range;
  const std::string what =
      site.call.empty() && !site.symbol.empty() ? readable_names({&site.symbol, 1}).front() : site.call;
  if (what.empty()) return site.code.line.empty() ? "between launches" : site.code.line;
  return site.code.line.empty() ? what : site.code.line + " " + what;
}

// In the median step, which the report shows. Waits are what makes other steps longer, so they get their
// share of it.
std::optional<double> in_the_median_step(Cause cause, double seconds, const Report& report) {
  if (!report.steady || report.steady->steps.steps == 0) return std::nullopt;
  const StepsRecord& steps = report.steady->steps;
  const double scale =
      is_a_wait(cause) && steps.seconds.mean() > 0 ? steps.median_seconds / steps.seconds.mean() : 1;
  return std::min(scale * seconds / static_cast<double>(steps.steps), steps.median_seconds);
}

// `factor` takes the stake's seconds to those of one GPU.
Bottleneck finding_of(Cause cause, const Stake& stake, double factor, const Report& report) {
  const Site& site = stake.worst();
  Bottleneck finding{cause,        factor * stake.seconds(),
                     std::nullopt, place_of(site),
                     site.symbol,  site.evidence,
                     site.advice,  site.code.line};
  if (stake.in_steps() > stake.seconds() / 2)
    finding.step_seconds = in_the_median_step(cause, factor * stake.in_steps(), report);
  return finding;
}

std::optional<Bottleneck> imbalance(const Report& report) {
  if (!report.ranks || report.ranks->found < 2) return std::nullopt;
  const Stats& work = report.ranks->work_seconds;
  // Like GPUs differ by a few percent.
  if (work.max <= 1.05 * work.mean()) return std::nullopt;
  Bottleneck finding{
      .cause = Cause::imbalance,
      .seconds = work.max - work.mean(),
      .where = fmt::format("rank {}", report.ranks->slowest),
      .evidence = fmt::format("Its kernels take {}, and those of the mean rank {}, without communication.",
                              duration(work.max), duration(work.mean())),
      .advice = "share the work evenly"};
  finding.step_seconds = in_the_median_step(finding.cause, finding.seconds, report);
  return finding;
}

}  // namespace

std::string_view name(Cause cause) {
  constexpr EnumArray<Cause, std::string_view> names{{"host_bound", "sync", "transfer", "misaligned",
                                                      "padding", "precision", "unfused", "small_grid",
                                                      "imbalance", "slow_kernel"}};
  return names[cause];
}

void FindingsMeter::add(const JudgedWork& work, const DeviceRecord& device, const InCode& code) {
  const std::optional<Loss> loss = loss_in(work);
  if (!loss) return;
  const std::optional<CallRecord>& call = work.record.call;
  const std::string routine = call ? call->shape.routine : "";
  const Site site{work.record.range, work.symbol,  loss->subject == "optimizer" ? "the optimizer" : routine,
                  loss->evidence,    loss->advice, code};
  const double in_steps = loss->seconds * share_in_steps(work.record) * all_steps_for_each_measured(device);
  in_kernels_[{loss->cause, loss->subject}].add(loss->seconds, in_steps, site);
  if (loss->cause != Cause::misaligned || !call) return;
  for (const auto& [label, value] : misaligned_sizes(call->shape)) {
    suspects_[value].stake.add(loss->seconds, in_steps, site);
    suspects_[value].seconds_by_label[label] += loss->seconds;
  }
}

void FindingsMeter::add_sequence(const DeviceRecord& device, const GpuLoad& load,
                                 const Whereabouts& whereabouts) {
  for (auto& [cause, seconds, in_steps, site] : losses_in_sequence(device, load)) {
    if (cause == Cause::sync) {
      site.code = {.line = whereabouts.line_of_read_backs(), .says_all = true};
    } else if (seconds > 0 && cause != Cause::transfer) {
      site.code.line = whereabouts.line_of(site.symbol);
    }
    in_sequence_[cause].add(seconds, in_steps, site);
  }
}

// The one that the slow calls have in common. Others, such as a batch's length, come and go.
void FindingsMeter::name_the_size(Bottleneck& finding) const {
  if (suspects_.empty()) return;
  const auto& [value, suspect] = *std::ranges::max_element(
      suspects_, {}, [](const auto& each) { return std::pair(each.second.stake.seconds(), each.first); });
  const std::string& label = std::ranges::max_element(suspect.seconds_by_label, {}, [](const auto& each) {
                               return each.second;
                             })->first;
  const std::uint64_t multiple = value < 1024 ? 16 : 64;
  const Site& site = suspect.stake.worst();
  finding.where = place_of(site);
  finding.symbol = site.symbol;
  finding.line = site.code.line;
  finding.evidence = site.evidence;
  finding.advice = fmt::format("pad {} from {} to {}", label, value,
                               ((static_cast<std::uint64_t>(value) / multiple) + 1) * multiple);
}

std::vector<Bottleneck> FindingsMeter::ranked(const Report& report) const {
  if (report.devices.empty() || report.busy_seconds <= 0 || report.totals.seconds <= 0) return {};
  const double per_gpu = 1 / static_cast<double>(report.devices.size());
  // Kernels that overlap each have their own time.
  const double share_of_busy = std::min(report.busy_seconds / report.totals.seconds, 1.0);
  std::vector<Bottleneck> findings;
  for (const auto& [key, stake] : in_kernels_) {
    if (stake.seconds() == 0) continue;
    Bottleneck& finding =
        findings.emplace_back(finding_of(key.first, stake, per_gpu * share_of_busy, report));
    if (key.first == Cause::misaligned) name_the_size(finding);
  }
  const double in_kernels = per_gpu * report.busy_seconds;
  double with_waits = in_kernels;
  for (const auto& [cause, stake] : in_sequence_) {
    // Kernels that a filter or a lost record hides would look like gaps.
    if (stake.seconds() == 0 || lacks_busy_time(report)) continue;
    findings.push_back(finding_of(cause, stake, per_gpu, report));
    if (is_a_wait(cause)) with_waits += findings.back().seconds;
  }
  if (std::optional<Bottleneck> uneven = imbalance(report)) findings.push_back(*std::move(uneven));
  std::erase_if(findings, [&](const Bottleneck& each) {
    const bool is_vague = each.cause == Cause::host_bound || each.cause == Cause::slow_kernel;
    return !(each.seconds >= (is_vague ? 0.05 : 0.02) * (is_a_wait(each.cause) ? with_waits : in_kernels));
  });
  std::ranges::stable_sort(findings, std::greater{}, &Bottleneck::seconds);
  return findings;
}

}  // namespace flopstat
