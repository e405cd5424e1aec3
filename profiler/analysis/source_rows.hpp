// The rows of --by source.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/figures.hpp"

namespace flopstat {

// Why some of a kernel's FLOPs are on no line.
enum class NoLine : std::uint8_t {
  not_told_apart,
  no_line_table,
  too_large,
  not_probed,
  library,
  given,
  uncounted,
  count_
};
std::string_view name(NoLine reason);

struct SourceRow {
  std::string file;
  std::uint32_t line = 0;
  std::optional<NoLine> reason;  // for line 0
  Operations flop;               // that are known to be its own
  Operations at_most;            // with all those of line 0 that may be

  // "mm.py:14", or why it has no line.
  [[nodiscard]] std::string label() const;
};

// The lines of a file that is still as it was profiled, by its path.
using Listings = std::map<std::string, std::vector<std::string>>;

struct SourceKernel {
  std::string name;
  std::string symbol;
  std::string variant;
  Figures figures;
  std::vector<SourceRow> rows;  // in the order of their lines, with line 0 last; they sum to its FLOPs

  // The label, with the kernel's name if it has no line.
  [[nodiscard]] std::string name_of(const SourceRow& row) const;
};

struct SourceView {
  std::vector<SourceKernel> kernels;  // those with FLOPs or that may have some, longest first
  Listings listings;

  [[nodiscard]] std::optional<std::string> text_of(const SourceRow& row) const;
};

struct Row;

// Sums each kernel's counts over the processes.
class SourceMeter {
 public:
  // There is a variant for each kernel, and figures for each work record. Those that are left out are empty.
  void add(const Profile& profile, std::span<const std::string> variants, std::span<const Figures> figures);
  // Reads the source files.
  [[nodiscard]] SourceView view(std::span<const Row> kernels) const;

 private:
  struct Sums {
    std::map<SourceMap, Counts> mapped;
    EnumArray<NoLine, Operations> unmapped;
  };

  static std::vector<SourceRow> rows_of(const Sums& sums, const Operations& all);

  std::map<std::pair<std::string, std::string>, Sums> kernels_;  // by symbol and variant
};

}  // namespace flopstat
