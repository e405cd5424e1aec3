#include "common/pipe_meter.hpp"

#include <array>
#include <cmath>
#include <utility>

#include "nvml.hpp"

namespace flopstat {
namespace {

// nvmlGpmMetricsGet_t. Its array grows with each driver.
struct Query {
  struct Metric {
    unsigned id;
    int status;
    double percent;
    std::array<const char*, 3> names;
  };
  unsigned version = 1;
  unsigned size = 0;
  void* earlier = nullptr;
  void* later = nullptr;
  std::array<Metric, 1024> metrics{};
};

// Of nvmlGpmMetricId_t.
constexpr EnumArray<Activity, unsigned> pipe_ids{{11, 12, 13, 5, 6, 9}};
constexpr unsigned dram_id = 10;

}  // namespace

PipeMeter::PipeMeter(const GpuMonitor& gpu) : gpu_(gpu) {}

PipeMeter::Sample PipeMeter::new_sample() {
  void* sample = nullptr;
  call_nvml("nvmlGpmSampleAlloc", &sample);
  return {sample, [](void* each) { call_nvml("nvmlGpmSampleFree", each); }};
}

void PipeMeter::read(PipeActivity& into) {
  constexpr std::chrono::milliseconds shortest_span(100);  // NVML's own limit
  if (!earlier_ || !later_ || gpu_.handle() == nullptr) return;
  if (earlier_time_ && std::chrono::steady_clock::now() - *earlier_time_ < shortest_span) return;
  const std::optional<Conditions> conditions = gpu_.conditions();
  if (!conditions || !call_nvml("nvmlGpmSampleGet", gpu_.handle(), later_.get())) return;
  const auto now = std::chrono::steady_clock::now();
  const auto query = std::make_unique<Query>(Query{.earlier = earlier_.get(), .later = later_.get()});
  std::swap(earlier_, later_);
  const auto then = std::exchange(earlier_time_, now);
  for (const unsigned id : pipe_ids.values) query->metrics.at(query->size++).id = id;
  query->metrics.at(query->size++).id = dram_id;
  if (!then || !call_nvml("nvmlGpmMetricsGet", query.get())) return;

  PipeActivity span{.seconds = std::chrono::duration<double>(now - *then).count()};
  span.cycles = span.seconds * conditions->clock_hz;
  for (unsigned index = 0; index < query->size; ++index) {
    const Query::Metric& metric = query->metrics.at(index);
    // A pipe that cannot be read must not pass for an idle one.
    if (metric.status != 0 || !std::isfinite(metric.percent) || metric.percent < 0) return;
    if (metric.id == dram_id) {
      span.dram_seconds = span.seconds * metric.percent / 100;
    } else {
      span.active_cycles.values.at(index) = span.cycles * metric.percent / 100;
    }
  }
  into.add(span);
}

}  // namespace flopstat
