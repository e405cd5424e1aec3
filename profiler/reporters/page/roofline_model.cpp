#include "reporters/page/roofline_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>

#include "reporters/cells.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

enum class Absence : std::uint8_t {
  no_flops,
  other_precision,
  uncounted,
  no_bytes,
  untimed,
  too_many,
  count_
};

constexpr EnumArray<Absence, std::string_view> absences{{"with no FLOPs", "with none in this precision",
                                                         "not counted", "whose bytes were not counted",
                                                         "with no time", "too short to list"}};

// A model's measured peak beats its ceiling, and the fastest model gives the roof.
template <class Select>
std::optional<Roof> highest_roof(const Report& report, const Select& select) {
  std::map<std::string_view, Roof> by_model;
  for (const ReportedDevice& device : report.devices) {
    const std::optional<Roof> roof = select(device);
    if (!roof || !std::isnormal(roof->rate) || roof->rate < 0) continue;
    Roof& best = by_model.try_emplace(device.name, *roof).first->second;
    if (std::pair(roof->measured, roof->rate) > std::pair(best.measured, best.rate)) best = *roof;
  }
  std::optional<Roof> highest;
  for (const auto& [model, roof] : by_model) {
    if (!highest || roof.rate > highest->rate) highest = roof;
  }
  return highest;
}

// Adds the row's point, or says why it has none.
std::optional<Absence> add_point(Roofline& roofline, const Report& report, std::size_t row,
                                 std::optional<Precision> only) {
  const Figures& figures = report.rows[row].figures;
  std::vector<Precision> used = rated_precisions(figures, report.grouping);
  if (used.empty()) return figures.flop_basis() == Basis::uncounted ? Absence::uncounted : Absence::no_flops;
  const Precision precision = only.value_or(used.front());
  if (std::ranges::count(used, precision) == 0)
    return figures.known(group_of(precision)) ? Absence::other_precision : Absence::uncounted;
  const double operations = figures.done()[precision];
  if (!figures.timed() || !std::isnormal(operations / figures.seconds)) return Absence::untimed;
  const std::optional<double> bytes = dram_bytes(figures, report.grouping);
  if (!bytes) return Absence::no_bytes;
  const double l2_bytes = figures.counts[Counter::l2_bytes];
  roofline.points.push_back({row, precision, operations / figures.seconds, operations / std::abs(*bytes),
                             l2_bytes > 0 ? std::optional(operations / l2_bytes) : std::nullopt});
  return std::nullopt;
}

void add_points(Roofline& roofline, const Report& report, std::size_t rows, std::optional<Precision> only) {
  EnumArray<Absence, Stats> absent;
  for (std::size_t row = 0; row < report.rows.size(); ++row) {
    const std::optional<Absence> why =
        row < rows ? add_point(roofline, report, row, only) : Absence::too_many;
    if (why) absent[*why].add(report.rows[row].figures.seconds);
  }
  std::vector<std::string> parts;
  for (const Absence why : all_of<Absence>) {
    if (const Stats& seconds = absent[why]; seconds.count > 0)
      parts.push_back(
          fmt::format("{} {}", rows_and_share(report, seconds.count, seconds.sum), absences[why]));
  }
  if (!parts.empty()) roofline.notes.push_back(fmt::format("Not drawn: {}.", fmt::join(parts, "; ")));
}

void add_roofs(Roofline& roofline, const Report& report, std::optional<Precision> only) {
  roofline.dram = highest_roof(report, [](const ReportedDevice& device) { return device.dram_roof; });
  roofline.l2 = highest_roof(report, [](const ReportedDevice& device) { return device.l2_roof; });
  std::vector<Precision> shown = only ? std::vector{*only} : report.totals.precisions();
  if (shown.empty()) shown = {Precision::fp32};
  for (const Precision precision : shown) {
    roofline.compute[precision] =
        highest_roof(report, [&](const ReportedDevice& device) { return device.roofs[precision]; });
    if (!roofline.compute[precision] && !report.devices.empty())
      roofline.notes.push_back(fmt::format("No {} peak is known for this GPU.", label(precision)));
  }
  const auto differs = [&](const ReportedDevice& device) { return device.name != report.devices[0].name; };
  if (std::ranges::any_of(report.devices, differs))
    roofline.notes.emplace_back("The GPUs are of several models, and each roof is that of the fastest.");
}

// With a margin. Where the values span too much, the lowest are left out.
Decades around(const Stats& values, Decades widest) {
  constexpr double least_span = 3;
  constexpr double most_span = 8;
  constexpr double margin = 0.55;
  if (values.count == 0) return {widest.first + 2, widest.first + 2 + least_span};
  const double last = std::clamp(std::log10(values.max) + margin, widest.first + least_span, widest.last);
  const double first = std::max({std::log10(values.min) - margin, widest.first, last - most_span});
  return {std::min(first, last - least_span), last};
}

// The axes hold the roofs' corners and the points that matter. The rest are drawn at the edge.
void choose_axes(Roofline& roofline, const Report& report) {
  Stats intensities;
  Stats rates;
  for (const std::optional<Roof>& roof : roofline.compute.values) {
    if (!roof) continue;
    rates.add(roof->rate);
    if (roofline.dram) intensities.add(roof->rate / roofline.dram->rate * 1.5);
    if (const std::optional<Roof>& fastest = roofline.l2 ? roofline.l2 : roofline.dram)
      intensities.add(roof->rate / fastest->rate / 4);
  }
  constexpr std::size_t always_held = 8;
  std::size_t seen = 0;
  for (const RooflinePoint& point : roofline.points) {
    const bool brief = report.rows[point.row].figures.seconds < 0.001 * report.totals.seconds;
    if (++seen > always_held && brief) break;
    rates.add(point.rate);
    if (std::isfinite(point.intensity)) intensities.add(point.intensity);
  }
  roofline.intensities = around(intensities, {-3, 5});
  roofline.rates = around(rates, {0, 21});
}

}  // namespace

Roofline roofline_of(const Report& report, std::size_t rows, std::optional<Precision> only) {
  Roofline roofline{};
  add_points(roofline, report, rows, only);
  add_roofs(roofline, report, only);
  choose_axes(roofline, report);
  if (!report.complete) roofline.notes.emplace_back("The profile is incomplete.");
  return roofline;
}

}  // namespace flopstat
