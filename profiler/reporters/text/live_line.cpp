#include <fmt/format.h>
#include <fmt/ranges.h>

#include "reporters/cells.hpp"
#include "reporters/estimate_words.hpp"
#include "reporters/live.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

bool is_most_of(double seconds, const Done& work) { return seconds >= 0.99 * work.seconds; }

std::string main_rate(const LiveRates& rates) {
  const std::vector<Precision> used = rates.precisions();
  if (used.empty()) {
    const std::optional<PipeEstimate> estimate = rates.estimate();
    if (estimate && !estimate->active_pipes().empty())
      return "estimated " + estimated_rate(*estimate, estimate->active_pipes().front());
    return is_counted(rates.per_second) ? "0 FLOP/s" : "FLOP/s n/a";
  }
  const Precision main = used.front();
  std::string text = marked_rate(rates.per_second, main) + ' ' + label(main, true);
  if (const std::optional<Roof>& peak = rates.roofs[main]) {
    text += fmt::format(" ({} of {})", percent(100 * rates.per_second.operations[main] / peak->rate),
                        peak->measured ? "peak" : "ceiling");
  }
  return text;
}

}  // namespace

bool is_counted(const Done& work) { return is_most_of(work.counted_seconds, work); }

std::string_view rate_mark(const Done& work, Precision precision) {
  const CountBound bound = bound_on(work, precision);
  return bound == CountBound::none && !is_most_of(work.known_seconds(precision), work) ? ">" : sign(bound);
}

std::string marked_rate(const Done& work, Precision precision) {
  return std::string(rate_mark(work, precision)) +
         scaled(work.operations[precision], fmt::format("{}/s", unit(precision)));
}

std::string marked_bandwidth(const Done& work) {
  return (is_most_of(work.memory_seconds, work) ? "" : ">") + scaled(work.dram_read + work.dram_write, "B/s");
}

std::string process_states(const LiveView& view) {
  std::vector<std::string> parts;
  for (const Life life : {Life::dead, Life::silent, Life::running, Life::complete}) {
    if (const std::size_t count = view.count(life); count > 0)
      parts.push_back(fmt::format("{} {}", count, name(life)));
  }
  if (view.missing_ranks > 0) parts.push_back(fmt::format("{} missing", view.missing_ranks));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string why_no_rates(const LiveView& view) {
  if (view.processes.empty()) return view.notes.empty() ? "waiting for CUDA to start" : "no file can be read";
  if (view.count(Life::running) == 0) return view.count(Life::silent) > 0 ? "no news" : "ended";
  for (const LiveProcess& process : view.processes) {
    if (process.stuck_seconds) return fmt::format("no kernel has ended for {:.0f} s", *process.stuck_seconds);
  }
  const bool measuring = std::ranges::any_of(view.processes, &LiveProcess::awaits_a_rate);
  return measuring ? "measuring" : "waiting for a kernel";
}

std::string live_line(const LiveView& view, bool filtered) {
  std::vector<std::string> parts;
  // Trouble comes first, where a narrow terminal keeps it.
  const bool all_running = view.count(Life::running) == view.processes.size() && view.missing_ranks == 0;
  if (!all_running) parts.push_back(process_states(view));
  if (const std::optional<LiveRates>& rates = view.rates) {
    const auto rated = std::ranges::count_if(
        view.processes, [](const LiveProcess& each) { return each.per_second.has_value(); });
    if (all_running && view.processes.size() > 1)
      parts.push_back(fmt::format("{} of {} processes", rated, view.processes.size()));
    const Done& work = rates->per_second;
    if (filtered) parts.emplace_back("selected launches only");
    parts.push_back(main_rate(*rates));
    parts.push_back("busy " + percent(100 * rates->busy_share()));
    if (work.memory_seconds > 0) parts.push_back(marked_bandwidth(work));
    if (const std::optional<double> watts = rates->watts()) parts.push_back(scaled(*watts, "W"));
  } else {
    parts.push_back(why_no_rates(view));
  }
  return fmt::format("flopstat {:.0f} s: {}", view.seconds, fmt::join(parts, ", "));
}

}  // namespace flopstat
