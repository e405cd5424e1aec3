#include <stdexcept>

#include "commands/job_end.hpp"
#include "commands/peak_source.hpp"
#include "reporters/formats.hpp"
#include "reporters/json/report.hpp"
#include "reporters/summary.hpp"

namespace flopstat {
namespace {

std::string formatted(const Report& report, std::string_view format, const TextOptions& options) {
  if (format == "text") return report_as_text(report, options);
  if (format == "json") return report_as_json(report);
  if (format == "html") return report_as_html(report);
  if (format == "markdown") return report_as_markdown(report, options.top);
  // The rest have no place for these.
  for (const std::string& warning : warnings(report)) print_error(warning);
  if (format == "svg") return report_as_svg(report);
  return format == "csv" ? report_as_csv(report) : report_as_perfetto(report);
}

std::optional<Pattern> pattern_of(const CommandLine& line, const std::string& option, View& view) {
  if (!line.has(option)) return std::nullopt;
  view.text.to_repeat.push_back("--" + option + "=" + line.text(option));
  try {
    return parse_pattern(line.text(option));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument("--" + option + ": " + error.what());
  }
}

}  // namespace

Syntax report_syntax() {
  Syntax syntax{
      "usage: flopstat report DIR [OPTION...]\n\n"
      "Prints the report of a stored profile. It needs no GPU. For example:\n"
      "  flopstat report job --by size --details\n"
      "  flopstat report job --format html > report.html\n"};
  syntax.options.add_options()("format",
                               text_value("text|json|html|svg|csv|markdown|perfetto")->default_value("text"),
                               "svg is the roofline alone");
  add_view_options(syntax.options);
  syntax.options.add_options()("kernel", text_value("REGEX"), "only kernels whose name matches")(
      "range", text_value("REGEX"), "only launches in an NVTX range whose path matches");
  syntax.options.add_options()("measure-peaks",
                               "first measure the peaks that the profile lacks, on this machine's GPU");
  return syntax;
}

int report_command(const Arguments& arguments) {
  if (end_process_for_library(arguments)) return 0;
  const std::optional<CommandLine> line = parse_command_line(arguments, report_syntax(), Operands::anywhere);
  if (!line) return 0;
  const std::string format = line->choice("format");
  View view = view_from(*line, stdout);
  const Selected selected{pattern_of(*line, "kernel", view), pattern_of(*line, "range", view)};
  if (line->operands.size() != 1)
    throw std::invalid_argument("report takes one profile folder: flopstat report DIR");

  Job job = load_job(line->operands.front());
  job.given = view.given;
  job.selected = selected;
  if (line->has("measure-peaks")) attach_peaks(job);
  const Report report = report_in_view(job, view);
  print(stdout, formatted(report, format, view.text));
  return 0;
}

}  // namespace flopstat
