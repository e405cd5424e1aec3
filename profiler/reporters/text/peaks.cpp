#include "reporters/text/peaks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "peaks/cases.hpp"
#include "reporters/text/table.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

constexpr std::size_t width = 80;

std::string heading(Section section) {
  constexpr EnumArray<Section, const char*> headings{
      {"Vector, OP/s", "Function, 1/s", "Tensor, OP/s", "Memory, B/s", "Transfer, B/s", "Latency", ""}};
  return headings[section];
}

// "1980", or "1720/1550p" where the sustained run was slower, with the first letter of the cause.
std::string clocks(const Peak& peak) {
  if (!peak.clock_hz) return "";
  std::string text = fmt::format("{:.0f}", *peak.clock_hz / 1e6);
  if (peak.sustained_clock_hz.value_or(*peak.clock_hz) < 0.99 * *peak.clock_hz) {
    text += fmt::format("/{:.0f}", peak.sustained_clock_hz.value_or(0) / 1e6);
  }
  return peak.throttling && !peak.throttling->empty() ? text + peak.throttling->front().front() : text;
}

std::vector<std::string> cells(const Case& each, const Peak& peak) {
  const auto figure = [&](std::optional<double> value) -> std::string {
    if (!value) return "";
    return each.section == Section::latency ? duration(*value) : scaled(*value);
  };
  const double share = peak.ceiling ? 100 * peak.burst.value_or(0) / *peak.ceiling : 0;
  return {each.name,
          (peak.lower_bound ? ">" : "") + figure(peak.burst),
          figure(peak.sustained),
          percent(100 * peak.spread.value_or(0)),
          clocks(peak),
          figure(peak.ceiling),
          peak.ceiling ? percent(share) : "",
          figure(peak.datasheet)};
}

std::string table_of(const DevicePeaks& device) {
  using enum Table::Align;
  Table table({{"", left}, {"burst"}, {"sustain"}, {"spread"}, {"MHz", left}, {"ceiling"}, {""}, {"sheet"}});
  std::optional<Section> section;
  for (const Case* each : peak_cases()) {
    const auto found = device.peaks.find(each->name);
    if (found == device.peaks.end() || found->second.status != PeakStatus::measured) continue;
    if (section && section != each->section) table.add_row({});
    if (section != each->section) table.add_row({heading(each->section)});
    section = each->section;
    table.add_row(cells(*each, found->second));
  }
  return section ? table.text() + '\n' : "";
}

std::vector<std::string> remarks(const DevicePeaks& device) {
  std::map<std::pair<PeakStatus, std::string>, std::vector<std::string>> absent;
  std::set<std::string> throttles;
  bool bounds = false;
  for (const Case* each : peak_cases()) {
    const auto found = device.peaks.find(each->name);
    if (found == device.peaks.end()) continue;
    const Peak& peak = found->second;
    if (peak.status != PeakStatus::measured) absent[{peak.status, peak.reason}].push_back(each->name);
    if (peak.throttling && !peak.throttling->empty()) throttles.insert(peak.throttling->front());
    bounds |= peak.lower_bound;
  }
  std::vector<std::string> lines;
  if (bounds) lines.emplace_back("> A lower bound for that type: this GPU has a faster instruction for it.");
  for (const std::string& cause : throttles)
    lines.push_back(fmt::format("{} Throttled by: {}.", cause.front(), cause));
  for (const auto& [why, names] : absent) {
    lines.push_back(fmt::format("{}: {} ({}).", fmt::join(names, ", "), name(why.first), why.second));
  }
  for (const Precision precision : all_of<Precision>) {
    const auto found = device.peaks.find(name(precision));
    if (found == device.peaks.end() || found->second.burst) continue;
    if (const std::optional<double> limit = found->second.ceiling) {
      lines.push_back(fmt::format("Reports compare {} with its ceiling, {}.", label(precision),
                                  scaled(*limit, found->second.unit)));
    }
  }
  if (device.shared) {
    lines.emplace_back(
        "Something else was using this GPU, so these figures may be too low. They were not cached.");
  }
  return lines;
}

}  // namespace

std::string peaks_as_text(std::span<const DevicePeaks> devices) {
  std::string text;
  for (const DevicePeaks& device : devices) {
    text += fmt::format("{}   {}\n\n{}", printable(device.name), printable(device.uuid), table_of(device));
    const std::vector<std::string> lines = remarks(device);
    for (const std::string& line : lines) text += wrapped(line, width);
    if (!lines.empty()) text += '\n';
  }
  return text + "Ceilings are at the burst's clock; sheet is the datasheet's dense figure.\n";
}

}  // namespace flopstat
