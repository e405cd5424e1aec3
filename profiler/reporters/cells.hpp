// The cells of a table of rows, for the text, the page and Markdown.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "analysis/report.hpp"

namespace flopstat {

struct Cell {
  std::string text = "n/a";
  std::optional<double> value;  // for sorting
};

struct Column {
  std::string_view heading;
  std::string_view meaning;
  bool numeric = true;
};

// Rows that sum many kernels, as those of ranks and of ranges do. They show the part that is known.
inline constexpr Grouping sums = Grouping::rank;

inline constexpr std::string_view ceiling_footnote = "* Of the hardware ceiling; that peak was not measured.";

// Those after a row's name.
std::span<const Column> figure_columns();
std::vector<Cell> figure_cells(const Report& report, const Figures& figures, Grouping grouping);
// The type, rate and percent of peak.
std::array<Cell, 3> rate_cells(const Figures& figures, Grouping grouping);

// The precisions whose rate can be shown, the main one first.
std::vector<Precision> rated_precisions(const Figures& figures, Grouping grouping);
// "<" and "at most" for an upper bound, ">" and "at least" for a lower one, or else nothing.
std::string_view sign(CountBound bound);
std::string_view in_words(CountBound bound);
// Such a sign, "~" for the user's own count, "^" for a useful one, or nothing.
std::string_view rate_mark(const Figures& figures, Precision precision);
// Nothing unless counted. A sum's are those of its counted work.
std::optional<double> dram_bytes(const Figures& figures, Grouping grouping);

// "kernel" and "kernels", or what else a row is.
std::string_view row_noun(Grouping grouping, bool plural = false);
// "<<<48,192>>>"
std::string size_of(const Row& row);
// With its size or range.
std::string full_name(const Row& row, Grouping grouping);
// The same, with each name shortened to `width`.
std::vector<std::string> short_names(std::span<const Row> rows, Grouping grouping, std::size_t width);

// Of each range with those inside it, in the order of `as_tree`.
std::vector<Row> inclusive_range_rows(const Report& report);

// "19 kernels (25% of the time)"
std::string rows_and_share(const Report& report, std::size_t rows, double seconds);
// A sentence on the rows after the first `shown`.
std::string rows_left_out(const Report& report, std::size_t shown);

}  // namespace flopstat
