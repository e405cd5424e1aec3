#include <cmath>

#include "reporters/cells.hpp"
#include "reporters/page/lanes.hpp"
#include "reporters/page/sections.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

std::vector<double> divided(std::vector<double> bins, double divisor) {
  for (double& bin : bins) bin /= divisor;
  return bins;
}

Lane share_lane(std::string title, Paint paint, const std::vector<double>& seconds, double whole) {
  return {.title = std::move(title),
          .paint = paint,
          .format = [](double share) { return percent(100 * share); },
          .values = divided(seconds, whole),
          .least_top = 1};
}

Lane rate_lane(const Report& report, Precision precision) {
  const Series& series = report.history;
  const std::string units = fmt::format("{}/s", unit(precision));
  // Uncounted work has a lane of its own.
  const CountBound bound = bound_on(report.totals, precision);
  Lane lane{fmt::format("{} {}{}{}", label(precision), units, bound != CountBound::none ? ", " : "",
                        in_words(bound)),
            paint_of(precision), [](double rate) { return scaled(rate); },
            divided(series.operations[precision], series.bin_seconds)};
  if (const std::optional<Interval> best = best_interval(series, precision);
      best && std::isfinite(best->rate)) {
    lane.mark = {best->start / series.bin_seconds, (best->start + best->seconds) / series.bin_seconds,
                 best->rate, fmt::format("best {}: {}", duration(best->seconds), scaled(best->rate, units))};
  }
  return lane;
}

Lane busy_lane(const Report& report) {
  const Series& series = report.history;
  const double whole =
      series.bin_seconds * static_cast<double>(std::max<std::size_t>(report.devices.size(), 1));
  Lane lane = share_lane("GPU busy", muted, series.busy, whole);
  if (series.uncounted.empty()) return lane;
  lane.lower = lane.values;
  for (std::size_t bin = 0; bin < lane.lower.size(); ++bin) lane.lower[bin] -= series.uncounted[bin] / whole;
  return lane;
}

std::vector<Lane> lanes_for(const Report& report) {
  const Series& series = report.history;
  const Operations& at_peak = report.totals.seconds_at_peak;
  const std::vector<Precision> used = report.totals.precisions();
  std::vector<Lane> lanes;
  for (const Precision precision : used) {
    const bool slight = at_peak[precision] > 0 && at_peak[precision] < 0.01 * at_peak[used.front()];
    if (!slight && !series.operations[precision].empty()) lanes.push_back(rate_lane(report, precision));
  }
  if (!series.dram_bytes.empty()) {
    lanes.push_back({"DRAM bytes/s", muted, [](double rate) { return scaled(rate); },
                     divided(series.dram_bytes, series.bin_seconds)});
  }
  lanes.push_back(busy_lane(report));
  if (!series.paused.empty())
    lanes.push_back(share_lane("Paused by flopstat", faint, series.paused, series.bin_seconds));
  return lanes;
}

std::string describe(const LaneChart& chart, std::size_t bin, double bin_seconds) {
  std::string text = bin == 0 ? "At the start" : "At " + duration(static_cast<double>(bin) * bin_seconds);
  for (const Lane& lane : chart.lanes) {
    if (std::isfinite(lane.values[bin]))
      text += fmt::format("; {}: {}", lane.title, lane.format(lane.values[bin]));
  }
  return text;
}

}  // namespace

Markup timeline_section(const Report& report) {
  const Series& series = report.history;
  const double seconds = series.bin_seconds * static_cast<double>(series.busy.size());
  if (report.rows.empty() || !std::isnormal(seconds / 100) || seconds < 0) return {};
  LaneChart chart{.description = "FLOP/s, DRAM traffic and the GPU's busy share over time",
                  .lanes = lanes_for(report)};
  for (const double paused : series.paused) chart.shade.push_back(paused > series.bin_seconds / 2 ? 1 : 0);
  for (std::size_t bin = 0; bin < series.busy.size(); ++bin)
    chart.columns.push_back(describe(chart, bin, series.bin_seconds));
  const double step = round_step(seconds / 10);
  for (int tick = 0; tick * step <= seconds; ++tick) {
    const double at = tick * step;
    chart.ticks.push_back(
        {at / series.bin_seconds, step < 0.1 ? fmt::format("{:g} ms", at * 1e3) : fmt::format("{:g} s", at)});
  }
  std::string caption = fmt::format("From the start of CUDA, in steps of {}{}.", duration(series.bin_seconds),
                                    report.devices.size() > 1 ? "; rates are of all GPUs together" : "");
  if (!series.paused.empty()) caption += " A shaded step went mostly to pauses for counting.";
  if (!series.uncounted.empty() && report.totals.counted_fraction() < 0.99)
    caption += " The pale part of the busy time was not counted.";
  if (report.totals.given_seconds > 0) caption += " Some counts are from your --flops.";
  return markup("<section id=\"time\"><h2>Over time</h2>\n{}<p class=\"note\">{}</p></section>\n",
                draw_lanes(chart), caption);
}

}  // namespace flopstat
