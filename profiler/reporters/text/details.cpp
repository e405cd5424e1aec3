#include "reporters/text/details.hpp"

#include <fmt/format.h>

#include <cmath>

#include "reporters/cells.hpp"
#include "reporters/text/kernels.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

std::string detail(std::string_view heading, const std::string& text) {
  return fmt::format("  {:<13}{}\n", heading, text);
}

std::string operation_details(const Figures& figures) {
  std::string text;
  for (const Precision precision : figures.known_precisions()) {
    const Group group = group_of(precision);
    const CountBound bound = bound_on(figures, precision);
    text +=
        detail(label(precision),
               fmt::format("{}{}{} {}s, {}", in_words(bound), bound != CountBound::none ? " " : "",
                           grouped(figures.done()[precision]), unit(precision), name(figures.basis[group])));
    if (figures.useful_is_known() && figures.useful[precision] > 0) {
      text += detail("  useful", fmt::format("{} {}s, from the library calls' sizes",
                                             grouped(figures.useful[precision]), unit(precision)));
    }
    if (figures.timed()) {
      const std::string per_second = fmt::format("{}/s", unit(precision));
      text += detail("  rate", fmt::format("{}, and {} at best",
                                           scaled(figures.done()[precision] / figures.seconds, per_second),
                                           scaled(figures.best_rate[precision], per_second)));
    }
    for (const Counter counter : all_of<Counter>) {
      Counts one;
      one[counter] = figures.counts[counter];
      if (!is_vector_instruction(counter) || !figures.has_instructions() || !(operations(one)[precision] > 0))
        continue;
      text += detail(fmt::format("  {}", name(counter)), grouped(figures.counts[counter]) + " instructions");
    }
  }
  const bool is_left_out =
      figures.is_lower_bound(Group::vector) && amount(figures.counts, Group::vector) == 0;
  if (!figures.known(Group::vector) || is_left_out) text += detail("vector", "not counted");
  if (!figures.known(Group::tensor)) text += detail("tensor", "not counted");
  return text.empty() ? detail("FLOPs", "none") : text;
}

std::string other_instruction_details(const Figures& figures) {
  const auto line = [&](Counter counter, bool is_known, std::string_view what) {
    const double count = figures.counts[counter];
    if (!is_known || std::isnan(count)) return std::string();
    return detail(name(counter), fmt::format("{} instructions{}", grouped(count), what));
  };
  return line(Counter::special, figures.has_special(), ": reciprocals, roots, exponentials, conversions") +
         line(Counter::integer, figures.has_instructions(), "");
}

std::string byte_details(const Figures& figures) {
  const auto traffic = [&](double bytes) -> std::string {
    if (!figures.known(Group::memory) || std::isnan(bytes)) return "not counted";
    return scaled(bytes, "B") + (figures.timed() ? " at " + scaled(bytes / figures.seconds, "B/s") : "");
  };
  return detail("DRAM", traffic(figures.counts[Counter::dram_read] + figures.counts[Counter::dram_write])) +
         detail("L2", traffic(figures.counts[Counter::l2_bytes]));
}

std::string verdict_details(const Figures& figures) {
  const std::optional<Verdict> verdict = figures.verdict();
  if (!verdict) return detail("bound", "unknown");
  return detail("bound", fmt::format("{}: {}, {} to win", name(verdict->bound), share_of_roof(*verdict),
                                     duration(verdict->seconds_to_win)));
}

}  // namespace

std::string kernel_details(const Report& report, std::span<const Row> rows, std::size_t width) {
  std::string text;
  for (const Row& row : rows) {
    const Figures& figures = row.figures;
    text += '\n' + wrapped(full_name(row, report.grouping), width);
    const Stats& time = figures.time;
    std::string launches = grouped(static_cast<double>(figures.launches));
    if (figures.timed()) launches += " in " + duration(figures.seconds);
    if (time.count > 0) launches += fmt::format(", {} each", duration(time.mean()));
    if (time.count > 1) launches += fmt::format(" ({} to {})", duration(time.min), duration(time.max));
    text += detail("launches", launches) + operation_details(figures) + other_instruction_details(figures) +
            byte_details(figures) + verdict_details(figures);
  }
  return text;
}

}  // namespace flopstat
