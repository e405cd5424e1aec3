#include "export/metrics.hpp"

#include <cmath>

#include "analysis/gpu_use.hpp"
#include "live/live_view.hpp"
#include "reporters/plain_text.hpp"

namespace flopstat {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;
using prometheus::MetricType;

struct Meaning {
  std::string_view name;
  std::string_view help;
};

constexpr Meaning flops{"flops_total", "Floating-point operations of the kernels that are counted."};
constexpr Meaning integer_operations{"integer_tensor_operations_total", "Integer tensor operations."};
constexpr Meaning dram_bytes{"dram_bytes_total",
                             "Bytes that counted kernels moved to or from device memory."};
constexpr Meaning busy_seconds{"busy_seconds_total", "Time with at least one kernel running."};
constexpr Meaning kernel_seconds{"kernel_seconds_total", "The summed durations of kernels."};
constexpr Meaning counted_seconds{"counted_seconds_total",
                                  "The part of the kernels' time whose FLOPs are known."};
constexpr Meaning tensor_only_seconds{"tensor_only_seconds_total",
                                      "The part of the counted time whose vector FLOPs are left out."};
constexpr Meaning launches{"launches_total", "Kernel launches."};
constexpr Meaning joules{"energy_joules_total", "The whole GPU's energy while the job used it."};
constexpr Meaning peak_flops{"peak_flops_per_second", "The GPU's measured peak, or its hardware ceiling."};
constexpr Meaning peak_bytes{"peak_dram_bytes_per_second",
                             "The GPU's measured peak, or its hardware ceiling."};
constexpr Meaning estimated{"estimated_operations_per_second",
                            "Without counters: an estimate for the whole GPU, from its pipes' activity."};
constexpr Meaning processes{"processes", "The job's processes in each state."};

Labels with(Labels labels, std::string_view name, std::string_view value) {
  constexpr std::size_t longest_value = 128;
  labels.push_back({std::string(name), plain_text(value.substr(0, longest_value))});
  return labels;
}

// Sums the values that have the same labels.
class Families {
 public:
  void add(const Meaning& meaning, const Labels& labels, double value) {
    auto& [help, values] = families_[meaning.name];
    help = meaning.help;
    values[labels] += value;
  }

  [[nodiscard]] Metrics finish() const {
    Metrics metrics;
    for (const auto& [name, family] : families_) {
      const MetricType type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge;
      auto& series = metrics
                         .emplace_back(prometheus::MetricFamily{"flopstat_" + std::string(name),
                                                                std::string(family.first), type})
                         .metric;
      for (const auto& [labels, value] : family.second)
        series.push_back({.label = labels, .counter = {value}, .gauge = {value}});
    }
    return metrics;
  }

 private:
  std::map<std::string_view, std::pair<std::string_view, std::map<Labels, double>>> families_;
};

void add_work(Families& families, const Labels& labels, const GpuStanding& gpu, const Done& total) {
  for (const Precision precision : all_of<Precision>) {
    if (total.operations[precision] > 0)
      families.add(is_integer(precision) ? integer_operations : flops,
                   with(labels, "precision", name(precision)), total.operations[precision]);
  }
  if (total.memory_seconds > 0) {
    families.add(dram_bytes, with(labels, "direction", "read"), total.dram_read);
    families.add(dram_bytes, with(labels, "direction", "write"), total.dram_write);
  }
  families.add(launches, labels, total.launches);
  if (total.seconds == 0 && total.launches > 0) return;
  families.add(busy_seconds, labels, gpu.busy_seconds);
  families.add(kernel_seconds, labels, total.seconds);
  families.add(counted_seconds, labels, total.counted_seconds);
  families.add(tensor_only_seconds, labels, total.seconds_without_vector);
}

// What all the ranks on one GPU have in common.
struct SharedGpu {
  const DeviceRecord* device = nullptr;
  Done total;
  GpuUseMeter use;
};

void add_gpu(Families& families, const Labels& labels, const SharedGpu& gpu,
             std::span<const DevicePeaks> peaks) {
  const auto add_peak = [&](const Meaning& meaning, const Labels& of, const std::optional<Roof>& peak) {
    if (peak) families.add(meaning, with(of, "source", peak->measured ? "measured" : "ceiling"), peak->rate);
  };
  for (const Precision precision : all_of<Precision>) {
    if (gpu.total.operations[precision] > 0 && !is_integer(precision))
      add_peak(peak_flops, with(labels, "precision", name(precision)), roof(*gpu.device, precision, peaks));
  }
  add_peak(peak_bytes, labels, dram_roof(*gpu.device, peaks));
  if (const std::optional<double> used = gpu.use.total().joules) families.add(joules, labels, *used);
}

void add_estimates(Families& families, const Labels& job, const LiveRates& rates) {
  for (const auto& [uuid, gpu] : rates.gpus) {
    if (!gpu.estimate) continue;
    for (const Activity pipe : all_of<Activity>) {
      if (const double rate = gpu.estimate->per_second[pipe]; std::isfinite(rate))
        families.add(estimated, with(with(job, "gpu_uuid", uuid), "pipe", name(pipe)), rate);
    }
  }
}

}  // namespace

Metrics metrics_of(const Follower& follower, const std::string& job_id) {
  // Prometheus keeps `job` for its own scrape jobs.
  const Labels job = with({}, "job_id", job_id);
  const std::span<const DevicePeaks> peaks = follower.job().peaks;
  Families families;
  std::map<std::string, SharedGpu> gpus;
  for (const auto& [file, followed] : follower.processes()) {
    const std::string rank = followed.process.rank ? std::to_string(*followed.process.rank) : "none";
    for (const auto& [uuid, pace] : followed.gpus) {
      const Done total = pace.latest().total();
      add_work(families, with(with(job, "gpu_uuid", uuid), "rank", rank), pace.latest(), total);
      SharedGpu& gpu = gpus[uuid];
      gpu.device = &pace.latest().device;
      gpu.total.add(total);
      gpu.use.add(*gpu.device, peaks);
    }
  }
  for (const auto& [uuid, gpu] : gpus) add_gpu(families, with(job, "gpu_uuid", uuid), gpu, peaks);
  const LiveView view = live_view(follower);
  if (view.rates) add_estimates(families, job, *view.rates);
  for (const Life life : all_of<Life>)
    families.add(processes, with(job, "state", name(life)), static_cast<double>(view.count(life)));
  families.add(processes, with(job, "state", "missing"), static_cast<double>(view.missing_ranks));
  families.add(processes, with(job, "state", "unreadable"),
               static_cast<double>(follower.job().files.size() - view.processes.size()));
  return families.finish();
}

void keep_counters_from_falling(Metrics& metrics, const Metrics& earlier) {
  using prometheus::ClientMetric;
  for (prometheus::MetricFamily& family : metrics) {
    const auto before = std::ranges::find(earlier, family.name, &prometheus::MetricFamily::name);
    if (family.type != MetricType::Counter || before == earlier.end()) continue;
    for (ClientMetric& series : family.metric) {
      const auto same =
          std::ranges::lower_bound(before->metric, series.label, std::less{}, &ClientMetric::label);
      if (same != before->metric.end() && same->label == series.label)
        series.counter.value = std::max(series.counter.value, same->counter.value);
    }
  }
}

}  // namespace flopstat
