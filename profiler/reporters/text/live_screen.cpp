#include <fmt/format.h>

#include <sstream>

#include "reporters/estimate_words.hpp"
#include "reporters/plain_text.hpp"
#include "reporters/text/live_tables.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

constexpr std::string_view bold = "1";
constexpr std::string_view dim = "2";
constexpr std::string_view alarm = "1;31";

// Lines, and how each is painted.
class Frame {
 public:
  explicit Frame(const Screen& screen) : screen_(screen) {}

  void add(const std::string& text, std::string_view style = {}) { add(text, style, style); }
  void add_table(const std::string& text) { add('\n' + text, bold, {}); }
  void add_sentence(const std::string& text, std::string_view style = {}) {
    add(wrapped(plain_text(text), screen_.width), style);
  }
  void append(const Frame& other) { lines_.insert(lines_.end(), other.lines_.begin(), other.lines_.end()); }

  [[nodiscard]] std::size_t size() const { return lines_.size(); }
  std::vector<std::string> finish() && {
    if (screen_.height > 0 && lines_.size() > screen_.height) lines_.resize(screen_.height);
    return std::move(lines_);
  }

 private:
  void add(const std::string& text, std::string_view first_style, std::string_view other_style) {
    std::istringstream stream(text);
    std::string_view style = first_style;
    for (std::string line; std::getline(stream, line);) {
      line = fmt::format("{:.{}}", line, screen_.width);
      const bool painted = screen_.color && !style.empty() && !line.empty();
      lines_.push_back(painted ? fmt::format("\x1b[{}m{}\x1b[m", style, line) : line);
      if (!line.empty()) style = other_style;
    }
  }

  Screen screen_;
  std::vector<std::string> lines_;
};

bool is_in_trouble(const LiveView& view) { return view.count(Life::dead) + view.count(Life::silent) > 0; }

std::string facts(const LiveView& view) {
  std::string text = fmt::format("{}   {:.0f} s", process_states(view), view.seconds);
  if (!view.rates) return text;
  std::map<std::string, int> models;
  for (const auto& [uuid, gpu] : view.rates->gpus) ++models[gpu.name];
  for (const auto& [model, count] : models)
    text += fmt::format("   {} x {}", count, plain_text(model_name(model)));
  return text;
}

void add_estimate(Frame& frame, const PipeEstimate& estimate) {
  frame.add("\n");
  frame.add_sentence("Estimated from pipe activity, for the whole GPU:", bold);
  for (const Activity pipe : estimate.active_pipes()) frame.add("  " + estimated_rate(estimate, pipe));
  frame.add("  ~" + scaled(estimate.dram_bytes_per_second, "B/s") + " DRAM");
}

bool uses_a_ceiling(const LiveRates& rates) {
  const auto is_ceiling = [](const std::optional<Roof>& peak) { return peak && !peak->measured; };
  const Done& work = rates.per_second;
  return (is_ceiling(rates.dram_roof) && (work.memory_seconds > 0 || work.seconds == 0)) ||
         std::ranges::any_of(rates.precisions(),
                             [&](Precision each) { return is_ceiling(rates.roofs[each]); });
}

void add_footnotes(Frame& frame, const LiveView& view, const LiveRates& rates) {
  const Done& work = rates.per_second;
  if (uses_a_ceiling(rates))
    frame.add_sentence("* Of the hardware ceiling; flopstat peak measures the real peak.", dim);
  if (!is_counted(work) && work.counted_seconds > 0)
    frame.add_sentence(fmt::format("> At least: {} of kernel time is counted.",
                                   percent(100 * work.counted_seconds / work.seconds)),
                       dim);
  if (rates.counting_share > 0.05)
    frame.add_sentence(fmt::format("Counting takes {} of the time, which is in no rate.",
                                   percent(100 * rates.counting_share)),
                       dim);
  const auto unrated = std::ranges::count_if(
      view.processes, [](const LiveProcess& each) { return each.awaits_a_rate || each.stuck_seconds; });
  if (unrated > 0)
    frame.add_sentence(
        fmt::format("The sums lack {} without a rate.",
                    counted(static_cast<std::uint64_t>(unrated), "running process", "running processes")),
        dim);
}

Frame footer(const LiveView& view, const Screen& screen) {
  constexpr std::size_t most_notes = 3;
  Frame frame(screen);
  if (view.count(Life::dead) > 0) frame.add_sentence("Dead: it ended without finishing its profile.", alarm);
  if (view.rates) add_footnotes(frame, view, *view.rates);
  for (const std::string& note : std::span(view.notes).first(std::min(view.notes.size(), most_notes)))
    frame.add_sentence(note);
  if (!view.processes.empty() && view.count(Life::running) == 0)
    frame.add_sentence("Totals: " + shell_words(std::vector<std::string>{"flopstat", "report", view.folder}));
  return frame;
}

}  // namespace

std::vector<std::string> live_screen(const LiveView& view, const LiveHistory& history, const Screen& screen) {
  Frame frame(screen);
  frame.add(plain_text(view.command.empty() ? view.folder : shell_words(view.command)), bold);
  if (!view.processes.empty()) frame.add(facts(view), is_in_trouble(view) ? alarm : "");
  if (view.rates) {
    frame.add_table(rates_table(*view.rates, history, screen));
    if (const std::optional<PipeEstimate> estimate = view.rates->estimate()) add_estimate(frame, *estimate);
  } else {
    frame.add("\nNo rates: " + why_no_rates(view));
  }
  const Frame notes = footer(view, screen);
  // A table also takes a blank line, its headings and the count of the rest.
  const auto rows_that_fit = [&](std::size_t tables) {
    const std::size_t taken = frame.size() + notes.size() + 1 + (3 * tables);
    const std::size_t rows = screen.top == 0 ? SIZE_MAX : screen.top;
    return screen.height == 0
               ? rows
               : std::clamp<std::size_t>((screen.height - std::min(screen.height, taken)) / tables, 1, rows);
  };
  const bool has_kernels = view.rates && !view.rates->kernels.empty();
  if (view.processes.size() > 1 || is_in_trouble(view))
    frame.add_table(process_table(view, rows_that_fit(has_kernels ? 2 : 1)));
  if (has_kernels) frame.add_table(live_kernel_table(*view.rates, rows_that_fit(1), screen.width));
  if (notes.size() > 0) frame.add("\n");
  frame.append(notes);
  return std::move(frame).finish();
}

}  // namespace flopstat
