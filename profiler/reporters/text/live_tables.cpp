#include "reporters/text/live_tables.hpp"

#include <fmt/format.h>

#include <cmath>
#include <functional>
#include <numeric>

#include "analysis/kernel_names.hpp"
#include "reporters/plain_text.hpp"
#include "reporters/text/table.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

using enum Table::Align;
using Figure = std::function<double(const Done&)>;

constexpr const char* unknown = "n/a";

double dram_bytes(const Done& work) { return work.dram_read + work.dram_write; }

// Up to the highest value shown. A gap is a refresh without rates.
std::string sparkline(const LiveHistory& history, const Figure& figure, std::size_t room, bool unicode) {
  constexpr std::array<std::string_view, 8> blocks = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::array<std::string_view, 8> marks = {"_", ".", ":", "-", "=", "+", "*", "#"};
  std::vector<double> values;
  for (auto each = history.end() - static_cast<std::ptrdiff_t>(std::min(room, history.size()));
       each != history.end(); ++each)
    values.push_back(*each ? figure(**each) : unread);
  const double highest =
      std::accumulate(values.begin(), values.end(), 0.0, [](double a, double b) { return std::fmax(a, b); });
  std::string line;
  for (const double value : values) {
    const double level = highest > 0 ? std::round(7 * value / highest) : 0;
    line += std::isfinite(value) ? (unicode ? blocks : marks).at(static_cast<std::size_t>(level)) : " ";
  }
  return line;
}

std::string of_peak(double rate, const std::optional<Roof>& peak) {
  return peak ? percent(100 * rate / peak->rate) + (peak->measured ? " " : "*") : "n/a ";
}

std::string rest(std::size_t rows) { return rows == 0 ? "" : fmt::format("and {} more\n", rows); }

// The type, rate and percent of peak, while the kernel runs.
std::array<std::string, 3> kernel_rate(const LiveKernel& kernel, const LiveRates& rates) {
  const Done& work = kernel.per_second;
  std::vector<Precision> used = rates.precisions();
  std::erase_if(used, [&](Precision each) { return work.operations[each] == 0; });
  if (used.empty() && is_counted(work)) return {"-", "0", "0% "};
  if (used.empty() || work.seconds == 0) return {"-", unknown, "n/a "};
  const Precision main =
      std::ranges::max(used, {}, [&](Precision each) { return std::fmax(kernel.share_of_peak[each], 0); });
  const auto& shares = kernel.share_of_peak.values;
  const double share = std::accumulate(shares.begin(), shares.end(), 0.0) / work.seconds;
  const bool measured = rates.roofs[main].value_or(Roof{}).measured;
  return {label(main, true),
          std::string(rate_mark(work, main)) + scaled(work.operations[main] / work.seconds),
          std::isfinite(share)
              ? fmt::format("{}{}{}", is_counted(work) ? "" : ">", percent(100 * share), measured ? ' ' : '*')
              : "n/a "};
}

std::string state_of(const LiveProcess& process) {
  if (process.life == Life::silent) return fmt::format("silent {:.0f} s", process.quiet_seconds);
  if (process.stuck_seconds) return fmt::format("in a kernel {:.0f} s", *process.stuck_seconds);
  return std::string(name(process.life));
}

std::string rate_of(const LiveProcess& process, std::optional<Precision> main) {
  if (!process.per_second) return "-";
  const Done& work = *process.per_second;
  if (!main) return is_counted(work) ? "0" : unknown;
  if (work.seconds > 0 && work.known_seconds(*main) == 0 && work.operations[*main] == 0) return unknown;
  return std::string(rate_mark(work, *main)) + scaled(work.operations[*main]);
}

}  // namespace

std::string rates_table(const LiveRates& rates, const LiveHistory& history, const Screen& screen) {
  Table table({{"", left}, {"now"}, {"peak "}, {"history", left}});
  std::vector<Figure> figures;
  const auto add = [&](std::vector<std::string> cells, Figure figure = {}) {
    table.add_row(std::move(cells));
    figures.push_back(std::move(figure));
  };
  const Done& work = rates.per_second;
  for (const Precision precision : rates.precisions()) {
    const double rate = work.operations[precision];
    add({label(precision, true), marked_rate(work, precision), of_peak(rate, rates.roofs[precision])},
        [=](const Done& then) { return then.operations[precision]; });
  }
  if (figures.empty()) add({"FLOP/s", is_counted(work) ? "0" : unknown});
  if (work.seconds > 0 && work.memory_seconds == 0) {
    add({"DRAM", unknown});
  } else {
    add({"DRAM", marked_bandwidth(work), of_peak(dram_bytes(work), rates.dram_roof)}, dram_bytes);
  }
  add({"busy", percent(100 * rates.busy_share())});
  const std::optional<double> watts = rates.watts();
  add({"power", watts ? scaled(*watts, "W") : unknown});

  const std::size_t room = table.last_column_room(screen.width);
  std::vector<std::string> lines;
  lines.reserve(figures.size());
  for (const Figure& figure : figures)
    lines.push_back(figure ? sparkline(history, figure, room, screen.unicode) : "");
  table.set_last_column(lines);
  if (room < std::string_view("history").size()) table.remove_column("history");
  return table.text();
}

std::string process_table(const LiveView& view, std::size_t rows) {
  std::vector<LiveProcess> shown = view.processes;
  if (shown.size() > rows) {
    // Then the least busy, since the others may be waiting for them.
    std::ranges::stable_sort(shown, {}, [](const LiveProcess& each) {
      return std::tuple(each.life != Life::dead, each.life != Life::silent, !each.stuck_seconds,
                        !each.per_second, each.busy_share);
    });
    shown.erase(shown.begin() + static_cast<std::ptrdiff_t>(rows), shown.end());
  }
  std::optional<Precision> main;
  if (view.rates && !view.rates->precisions().empty()) main = view.rates->precisions().front();
  Table table(
      {{"rank"}, {"state", left}, {"busy"}, {main ? label(*main, true) : "FLOP/s"}, {"pid"}, {"host", left}});
  for (const LiveProcess& process : shown) {
    table.add_row({process.rank ? std::to_string(*process.rank) : "-", state_of(process),
                   process.per_second ? percent(100 * process.busy_share) : "-", rate_of(process, main),
                   std::to_string(process.pid), plain_text(process.host)});
  }
  return table.text() + rest(view.processes.size() - shown.size());
}

std::string live_kernel_table(const LiveRates& rates, std::size_t rows, std::size_t width) {
  const std::span<const LiveKernel> shown =
      std::span(rates.kernels).first(std::min(rows, rates.kernels.size()));
  Table table({{"share"}, {"calls/s"}, {"type", left}, {"FLOP/s"}, {"peak "}, {"kernel", left}});
  std::vector<std::string> names;
  for (const LiveKernel& kernel : shown) {
    const Done& work = kernel.per_second;
    const auto [type, rate, share] = kernel_rate(kernel, rates);
    table.add_row({work.seconds > 0 ? percent(100 * work.seconds / rates.per_second.seconds) : unknown,
                   scaled(work.launches), type, rate, share});
    names.push_back(plain_text(kernel.name));
  }
  constexpr std::size_t readable_name = 16;
  for (const char* spare : {"calls/s", "type", "peak "}) {
    if (table.last_column_room(width) < readable_name) table.remove_column(spare);
  }
  table.set_last_column(shortened_names(names, std::max(table.last_column_room(width), readable_name / 2)));
  return table.text() + rest(rates.kernels.size() - shown.size());
}

}  // namespace flopstat
