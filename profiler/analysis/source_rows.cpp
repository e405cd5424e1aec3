#include "analysis/source_rows.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <set>
#include <sstream>

#include "analysis/line_flops.hpp"
#include "analysis/linear_bounds.hpp"
#include "analysis/report.hpp"
#include "common/source_text.hpp"

namespace flopstat {
namespace {

struct Words {
  std::string_view name;
  std::string_view label;
};

constexpr EnumArray<NoLine, Words> words{{{
    {"not_told_apart", "not told apart"},
    {"no_line_table", "no lines: compile with -lineinfo"},
    {"too_large", "no lines: too many to keep"},
    {"not_probed", "no lines: they need probes"},
    {"library", "no lines: a library's kernel"},
    {"given", "no lines: given by --flops"},
    {"uncounted", "no lines: not counted"},
}}};

bool has_any(const Operations& operations) {
  return std::ranges::any_of(operations.values, [](double each) { return each > 0; });
}

// The counters see no atomics, and take some moves for half-precision arithmetic.
bool counters_count_alike(const SourceMap& map) {
  const auto differs = [](const SourceTerm& term) {
    return (term.counter >= Counter::hadd && term.counter <= Counter::hfma) ||
           (term.counter >= Counter::atomic_fp64 && term.counter <= Counter::atomic_fp16);
  };
  return std::ranges::none_of(map.blocks,
                              [&](const auto& block) { return std::ranges::any_of(block, differs); });
}

std::optional<NoLine> why_unmapped(const SourceMap* map, const Figures& work) {
  const bool is_probed = work.launches_from_probes > 0;
  if (work.flop_basis() == Basis::given) return NoLine::given;
  if (work.launches_from_calls > 0) return NoLine::library;
  if (map == nullptr && is_probed) return NoLine::no_line_table;
  if (map == nullptr) return work.launches_in_calls > 0 ? NoLine::library : NoLine::not_probed;
  if (map->blocks.empty()) return NoLine::too_large;
  return is_probed || counters_count_alike(*map) ? std::nullopt : std::optional(NoLine::not_probed);
}

// Makes whole numbers of one precision's FLOPs. The last row takes what the others leave of the total.
void round_rows(std::span<SourceRow> rows, Precision precision, double total) {
  const double noise = LinearBounds::rounding * total;
  double unrounded_rest = total;
  double rest = std::round(total);
  for (SourceRow& row : rows) {
    double& flop = row.flop[precision];
    double& at_most = row.at_most[precision];
    unrounded_rest -= flop;
    at_most = std::round(at_most - flop <= noise ? flop : at_most);
    flop = std::round(flop);
    rest -= flop;
  }
  const bool is_only_rounding = unrounded_rest <= noise || rest < 0;
  SourceRow& taker =
      is_only_rounding
          ? *std::ranges::max_element(rows, {}, [&](const SourceRow& row) { return row.flop[precision]; })
          : rows.back();
  taker.flop[precision] += rest;
  taker.at_most[precision] += rest;
}

// A profile can name any file. Only one whose text its maker had, as the digest shows, is let into a report.
Listings listings_of(const std::map<std::string, std::set<std::uint64_t>>& digests) {
  Listings listings;
  for (const auto& [path, seen] : digests) {
    const std::optional<SourceText> source = seen.size() == 1 ? read_source(path) : std::nullopt;
    if (!source || !seen.contains(source->digest)) continue;
    std::istringstream text(source->text);
    std::vector<std::string>& lines = listings[path];
    for (std::string line; std::getline(text, line);) {
      std::string& kept = lines.emplace_back();
      for (const char c : line.substr(0, line.find_last_not_of(" \t\r") + 1))
        kept += c == '\t' ? std::string(4, ' ') : std::string{c};
    }
  }
  return listings;
}

}  // namespace

std::string_view name(NoLine reason) { return words[reason].name; }

std::string SourceRow::label() const {
  return reason ? fmt::format("({})", words[*reason].label)
                : fmt::format("{}:{}", std::filesystem::path(file).filename().string(), line);
}

std::string SourceKernel::name_of(const SourceRow& row) const {
  return row.reason ? name + ' ' + row.label() : row.label();
}

std::optional<std::string> SourceView::text_of(const SourceRow& row) const {
  const auto found = listings.find(row.file);
  if (found == listings.end() || row.line == 0 || row.line > found->second.size()) return std::nullopt;
  const std::string& text = found->second[row.line - 1];
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

void SourceMeter::add(const Profile& profile, std::span<const std::string> variants,
                      std::span<const Figures> figures) {
  std::vector<const SourceMap*> maps(profile.kernels.size());
  for (const SourceRecord& record : profile.sources) maps.at(record.kernel) = &record.map;
  for (std::size_t index = 0; index < figures.size(); ++index) {
    const std::size_t kernel = profile.work[index].kernel;
    const Figures& work = figures[index];
    Sums& sums = kernels_[{profile.kernels[kernel].symbol, variants[kernel]}];
    const Operations done = work.done();
    if (!has_any(done)) continue;
    if (const std::optional<NoLine> reason = why_unmapped(maps[kernel], work)) {
      for (const Precision precision : all_of<Precision>)
        sums.unmapped[*reason][precision] += done[precision];
    } else {
      sums.mapped[*maps[kernel]] += work.counts;
    }
  }
}

std::vector<SourceRow> SourceMeter::rows_of(const Sums& sums, const Operations& all) {
  FlopsByLine lines;
  for (const auto& [map, counts] : sums.mapped) add_line_flops(map, counts, lines);
  std::vector<SourceRow> rows;
  for (const auto& [place, flops] : lines)
    rows.push_back({place.first, place.second, std::nullopt, flops.least, flops.most});
  // Any line may have done the work that has no map.
  for (const NoLine reason : all_of<NoLine>) {
    const Operations& unmapped = sums.unmapped[reason];
    for (SourceRow& row : std::span(rows).first(lines.size())) {
      for (const Precision precision : all_of<Precision>) row.at_most[precision] += unmapped[precision];
    }
    if (has_any(unmapped)) rows.push_back({.reason = reason, .flop = unmapped, .at_most = unmapped});
  }
  rows.push_back({.reason = NoLine::not_told_apart});
  for (const Precision precision : all_of<Precision>) round_rows(rows, precision, all[precision]);
  std::erase_if(rows, [](const SourceRow& row) { return !has_any(row.at_most); });
  return rows;
}

SourceView SourceMeter::view(std::span<const Row> kernels) const {
  SourceView view;
  std::map<std::string, std::set<std::uint64_t>> digests;
  for (const Row& kernel : kernels) {
    const Sums& sums = kernels_.at({kernel.symbol, kernel.variant});
    const Operations all = kernel.figures.done();
    std::vector<SourceRow> rows = kernel.figures.flop_basis() == Basis::uncounted
                                      ? std::vector{SourceRow{"", 0, NoLine::uncounted, all, all}}
                                      : rows_of(sums, all);
    if (rows.empty()) continue;
    view.kernels.push_back({kernel.name, kernel.symbol, kernel.variant, kernel.figures, std::move(rows)});
    for (const auto& [map, counts] : sums.mapped) {
      for (const SourceFile& file : map.files) digests[file.path].insert(file.digest);
    }
  }
  view.listings = listings_of(digests);
  return view;
}

}  // namespace flopstat
