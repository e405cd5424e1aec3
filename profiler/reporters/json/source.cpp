#include "reporters/json/source.hpp"

namespace flopstat {
namespace {

Json counts(const Operations& operations, const Figures& kernel, bool integer) {
  Json object;
  for (const Precision precision : all_of<Precision>) {
    if (is_integer(precision) != integer) continue;
    const bool known = kernel.known(group_of(precision));
    object[name(precision)] = known ? number(std::round(operations[precision])) : Json();
  }
  return object;
}

Json describe(const SourceView& view, const SourceKernel& kernel, const SourceRow& row) {
  const Figures& figures = kernel.figures;
  // A small line's error can be a larger part of it than the kernel's is.
  const std::optional<double> error = figures.relative_error();
  const bool error_known = row.reason != NoLine::uncounted && (kernel.rows.size() == 1 || error == 0);
  return {{"name", kernel.name_of(row)},
          {"kernel", kernel.name},
          {"symbol", kernel.symbol},
          {"variant", kernel.variant.empty() ? Json() : Json(kernel.variant)},
          {"file", row.reason ? Json() : Json(row.file)},
          {"line", row.line},
          {"text", or_null(view.text_of(row))},
          {"no_line", row.reason ? Json(name(*row.reason)) : Json()},
          {"seconds", Json()},
          {"flop", counts(row.flop, figures, false)},
          {"op", counts(row.flop, figures, true)},
          {"flop_at_most", counts(row.at_most, figures, false)},
          {"op_at_most", counts(row.at_most, figures, true)},
          {"source", or_null(figures.source())},
          {"basis", name(figures.flop_basis())},
          {"relative_error", error_known ? or_null(error) : Json()}};
}

}  // namespace

Json source_as_json(const SourceView& view) {
  Json list = Json::array();
  for (const SourceKernel& kernel : view.kernels) {
    for (const SourceRow& row : kernel.rows) list.push_back(describe(view, kernel, row));
  }
  return list;
}

}  // namespace flopstat
