#include <fmt/format.h>

#include <cmath>

#include "reporters/formats.hpp"
#include "reporters/plain_text.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

// A spreadsheet runs a cell that starts with one of =+-@, and in some countries splits cells at semicolons.
std::string text_cell(std::string_view text) {
  std::string cell;
  bool at_start = true;
  for (const char c : plain_text(text)) {
    if (at_start && std::string_view("=+-@").find(c) != std::string_view::npos) cell += '\'';
    if (c == '"') cell += c;
    cell += c;
    at_start = c == ';' || (at_start && (c == ' ' || c == '"'));
  }
  return cell.empty() ? cell : '"' + cell + '"';
}

// Takes each cell with its heading, so that the two cannot fall out of step.
class Line {
 public:
  enum class Shows : std::uint8_t { headings, cells };

  explicit Line(Shows shows) : shows_(shows) {}

  void word(std::string_view heading, std::string_view cell) {
    text_ += shows_ == Shows::headings ? heading : cell;
    text_ += ',';
  }
  void flag(std::string_view heading, bool value) { word(heading, value ? "true" : "false"); }
  void number(std::string_view heading, std::optional<double> value, bool known = true) {
    word(heading, known && value && std::isfinite(*value) ? fmt::to_string(*value) : "");
  }
  void count(std::string_view heading, double value, bool known = true) {
    word(heading, known && std::isfinite(value) ? fmt::format("{:.0f}", value) : "");
  }
  [[nodiscard]] std::string text() const { return text_.substr(0, text_.size() - 1) + '\n'; }

 private:
  Shows shows_;
  std::string text_;
};

void add_identity(Line& line, const Row& row) {
  line.word("name", text_cell(row.name));
  line.word("symbol", text_cell(row.symbol));
  line.word("range", text_cell(row.range));
  line.word("rank", row.rank ? std::to_string(*row.rank) : "");
  const Geometry size = row.geometry.value_or(Geometry{});
  const bool sized = row.geometry.has_value();
  for (const auto& [heading, extent] : {std::pair("grid", size.grid), std::pair("block", size.block)}) {
    for (std::size_t axis = 0; axis < extent.size(); ++axis)
      line.count(fmt::format("{}_{}", heading, "xyz"[axis]), extent.at(axis), sized);
  }
  line.count("shared_bytes", size.shared_bytes, sized);
}

void add_results(Line& line, const Figures& figures) {
  line.word("launches", std::to_string(figures.launches));
  line.number("seconds", figures.seconds, figures.timed());
  line.number("min_seconds", figures.time.min, figures.timed());
  line.number("max_seconds", figures.time.max, figures.timed());
  const std::optional<Verdict> verdict = figures.verdict();
  line.word("bound", verdict ? name(verdict->bound) : "");
  line.word("roof", verdict ? name(verdict->roof) : "");
  line.number("percent_of_roof", verdict ? verdict->percent_of_roof : unread);
  line.number("seconds_to_win", verdict ? verdict->seconds_to_win : unread);
  line.number("percent_of_peak", figures.percent_of_peak());
  line.flag("peak_is_ceiling", figures.uses_a_ceiling());
  line.word("basis", name(figures.flop_basis()));
  line.number("counted_fraction", figures.counted_fraction());
  line.number("relative_error", figures.relative_error(), figures.flop_basis() != Basis::uncounted);
  line.flag("fp16_is_upper_bound", figures.fp16_is_upper_bound);
}

// As in the JSON report, a total is the sum of the work that is known.
void add_counts(Line& line, const Figures& figures, bool is_total) {
  const auto count = [&](std::string_view heading, double value, bool known) {
    line.count(heading, value, known || (is_total && value > 0));
  };
  const Operations done = figures.done();
  for (const Precision precision : all_of<Precision>) {
    const std::string_view unit = is_integer(precision) ? "op" : "flop";
    const bool known = figures.known(group_of(precision));
    count(fmt::format("{}_{}", unit, name(precision)), done[precision], known);
    line.number(fmt::format("{}_per_second_{}", unit, name(precision)), done[precision] / figures.seconds,
                known && figures.timed());
  }
  const Counts& counts = figures.counts;
  const bool bytes_known = figures.measured(Group::memory);
  count("dram_bytes", counts[Counter::dram_read] + counts[Counter::dram_write], bytes_known);
  count("dram_read_bytes", counts[Counter::dram_read], bytes_known);
  count("dram_write_bytes", counts[Counter::dram_write], bytes_known);
  count("l2_bytes", counts[Counter::l2_bytes], bytes_known);
  for (const Counter counter : all_of<Counter>) {
    if (!is_vector_instruction(counter) && counter != Counter::special) continue;
    count(fmt::format("instructions_{}", name(counter)), counts[counter],
          counter == Counter::special ? figures.has_special() : figures.has_instructions());
  }
}

void add_call(Line& line, const Row& row, bool is_total) {
  const Figures& figures = row.figures;
  line.word("source", figures.source().value_or(""));
  line.word("call", row.call ? text_cell(row.call->routine + " " + label(*row.call)) : "");
  for (const Precision precision : all_of<Precision>) {
    const double useful = figures.useful[precision];
    line.count(fmt::format("useful_{}_{}", is_integer(precision) ? "op" : "flop", name(precision)), useful,
               figures.useful_is_known() || (is_total && useful > 0));
  }
  line.flag("vector_is_lower_bound", figures.is_lower_bound(Group::vector));
}

std::string line_for(const Row& row, Grouping grouping, Line::Shows shows) {
  Line line(shows);
  add_identity(line, row);
  add_results(line, row.figures);
  add_counts(line, row.figures, sums_kernels(grouping));
  add_call(line, row, sums_kernels(grouping));
  return line.text();
}

std::string line_for(const SourceKernel& kernel, const SourceRow& row, Line::Shows shows) {
  Line line(shows);
  line.word("name", text_cell(kernel.name_of(row)));
  line.word("kernel", text_cell(kernel.name));
  line.word("symbol", text_cell(kernel.symbol));
  line.word("file", text_cell(row.file));
  line.count("line", row.line);
  line.word("no_line", row.reason ? name(*row.reason) : "");
  line.word("basis", name(kernel.figures.flop_basis()));
  for (const auto& [suffix, counts] : {std::pair("", &row.flop), std::pair("_at_most", &row.at_most)}) {
    for (const Precision precision : all_of<Precision>) {
      line.count(fmt::format("{}{}_{}", is_integer(precision) ? "op" : "flop", suffix, name(precision)),
                 (*counts)[precision], kernel.figures.known(group_of(precision)));
    }
  }
  return line.text();
}

std::string source_lines(const SourceView& view) {
  std::string text = line_for(SourceKernel{}, {}, Line::Shows::headings);
  for (const SourceKernel& kernel : view.kernels) {
    for (const SourceRow& row : kernel.rows) text += line_for(kernel, row, Line::Shows::cells);
  }
  return text;
}

}  // namespace

std::string report_as_csv(const Report& report) {
  if (report.grouping == Grouping::source) return source_lines(report.source);
  std::string text = line_for(Row{}, report.grouping, Line::Shows::headings);
  for (const Row& row : report.rows) text += line_for(row, report.grouping, Line::Shows::cells);
  return text;
}

}  // namespace flopstat
