#include "common/pipe_meter.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "common/nvml.hpp"

namespace flopstat {
namespace {

// The array at its end grows with each driver, so it may be longer there than in our header.
struct RoomyQuery {
  nvmlGpmMetricsGet_t query;
  std::array<nvmlGpmMetric_t, 1024> room;
};

constexpr EnumArray<Activity, nvmlGpmMetricId_t> pipe_ids{
    {NVML_GPM_METRIC_FP64_UTIL, NVML_GPM_METRIC_FP32_UTIL, NVML_GPM_METRIC_FP16_UTIL,
     NVML_GPM_METRIC_ANY_TENSOR_UTIL, NVML_GPM_METRIC_DFMA_TENSOR_UTIL, NVML_GPM_METRIC_IMMA_TENSOR_UTIL}};

}  // namespace

PipeMeter::PipeMeter(const GpuMonitor& gpu) : gpu_(gpu) {}

PipeMeter::Sample PipeMeter::new_sample() {
  nvmlGpmSample_t sample = nullptr;
  nvml().new_sample(&sample);
  return {sample, [](nvmlGpmSample_t each) { nvml().free_sample(each); }};
}

void PipeMeter::read(PipeActivity& into) {
  constexpr std::chrono::milliseconds shortest_span(100);  // NVML's own limit
  if (!earlier_ || !later_ || gpu_.handle() == nullptr) return;
  if (earlier_time_ && std::chrono::steady_clock::now() - *earlier_time_ < shortest_span) return;
  const std::optional<Conditions> conditions = gpu_.conditions();
  if (!conditions || !nvml().take_sample(gpu_.handle(), later_.get())) return;
  const auto now = std::chrono::steady_clock::now();
  const auto storage = std::make_unique<RoomyQuery>();
  nvmlGpmMetricsGet_t& query = storage->query;
  query.version = NVML_GPM_METRICS_GET_VERSION;
  query.sample1 = earlier_.get();
  query.sample2 = later_.get();
  std::swap(earlier_, later_);
  const auto then = std::exchange(earlier_time_, now);
  for (const nvmlGpmMetricId_t id : pipe_ids.values) query.metrics[query.numMetrics++].metricId = id;
  query.metrics[query.numMetrics++].metricId = NVML_GPM_METRIC_DRAM_BW_UTIL;
  if (!then || !nvml().metrics(&query)) return;

  PipeActivity span{.seconds = std::chrono::duration<double>(now - *then).count()};
  span.cycles = span.seconds * conditions->clock_hz;
  for (unsigned index = 0; index < query.numMetrics; ++index) {
    const nvmlGpmMetric_t& metric = query.metrics[index];
    // A pipe that cannot be read must not pass for an idle one.
    if (metric.nvmlReturn != NVML_SUCCESS || !std::isfinite(metric.value) || metric.value < 0) return;
    if (metric.metricId == NVML_GPM_METRIC_DRAM_BW_UTIL) {
      span.dram_seconds = span.seconds * metric.value / 100;
    } else {
      span.active_cycles.values.at(index) = span.cycles * metric.value / 100;
    }
  }
  into.add(span);
}

}  // namespace flopstat
