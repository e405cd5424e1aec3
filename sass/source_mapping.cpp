#include "sass/source_mapping.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

#include "sass/flop_counts.hpp"

namespace flopstat::sass {
namespace {

constexpr std::size_t none = LineTable::none;

// The toolkit's and the system's headers, CUTLASS, and installed Python packages.
bool is_librarys(std::string_view path) {
  constexpr std::array marks = {"-linux/include/",   "/bin/../include/",  "/cuda/include/", "/usr/include/",
                                "/include/c++/",     "/include/cutlass/", "/include/cute/", "__nv_nvrtc_",
                                "/triton/language/", "/site-packages/",   "/dist-packages/"};
  return std::ranges::any_of(marks,
                             [&](const char* mark) { return path.find(mark) != std::string_view::npos; });
}

// For each row, the innermost of it and its callers that is the user's, or else the outermost.
std::vector<std::size_t> credited_rows(const LineTable& table) {
  std::vector<bool> libraries;
  libraries.reserve(table.files.size());
  for (const SourceFile& file : table.files) libraries.push_back(is_librarys(file.path));
  std::vector<std::size_t> credited;
  credited.reserve(table.rows.size());
  for (const LineTable::Row& row : table.rows) {
    const bool passes_on = row.inlined_at != none && (libraries[row.file] || row.line == 0);
    credited.push_back(passes_on ? credited[row.inlined_at] : credited.size());
  }
  return credited;
}

// ptxas gives a warpgroup product no row, so it seems to be on the line of whatever was scheduled before it.
// It takes the row of the wgmma.fence that opens its batch instead, which Triton emits for each tl.dot.
std::vector<std::size_t> with_products_at_their_fences(std::span<const Instruction> code,
                                                       std::vector<std::size_t> row_of) {
  constexpr unsigned no_scoreboard = 7;
  std::size_t fence = none;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const Instruction& instruction = code[at];
    const unsigned opcode = instruction.opcode();
    if (opcode == warpgroup && instruction.bits(80, 1) == 0) {
      fence = row_of.at(at);
    } else if (opcode >= hgmma && opcode <= qgmma) {
      row_of.at(at) = fence;
      if (instruction.bits(84, 3) != no_scoreboard) fence = none;  // it ends the batch
    } else if (instruction.may_move_control()) {
      fence = none;
    }
  }
  return row_of;
}

// The copies of an unrolled loop's body then come out the same.
void reduce(SourceMap::Block& block) {
  std::uint32_t divisor = 0;
  for (const SourceTerm& term : block) divisor = std::gcd(divisor, term.amount);
  for (SourceTerm& term : block) term.amount /= std::max(divisor, 1U);
}

void add_blocks(const SitedCode& function, const LineTable& table, unsigned architecture,
                std::vector<SourceFile>& files, std::set<SourceMap::Block>& blocks) {
  const std::vector<std::size_t> credited = credited_rows(table);
  const std::vector<std::size_t> row_of = with_products_at_their_fences(function.code, table.row_of);
  const auto place_of = [&](std::size_t at) -> std::pair<std::uint32_t, std::uint32_t> {
    const LineTable::Row row = row_of.at(at) == none ? LineTable::Row{} : table.rows[credited[row_of[at]]];
    if (row.line == 0) return {};
    const auto file =
        static_cast<std::uint32_t>(std::ranges::find(files, table.files[row.file]) - files.begin());
    if (file == files.size()) files.push_back(table.files[row.file]);
    return {file, row.line};
  };
  for (const Places& together : function.sites.counted_together) {
    std::map<std::tuple<std::uint32_t, std::uint32_t, Counter>, std::uint32_t> amounts;
    for (const std::size_t at : together) {
      if (const std::optional<Increment> increment = increment_of(function.code[at], architecture))
        amounts[std::tuple_cat(place_of(at), std::tuple(increment->counter))] += increment->amount;
    }
    SourceMap::Block block;
    for (const auto& [key, amount] : amounts)
      block.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), amount});
    reduce(block);
    if (!block.empty()) blocks.insert(std::move(block));
  }
}

}  // namespace

SourceMap map_to_source(std::span<const SitedCode> functions, std::span<const LineTable> tables,
                        unsigned architecture) {
  SourceMap map;
  std::set<SourceMap::Block> blocks;
  for (std::size_t index = 0; index < functions.size(); ++index)
    add_blocks(functions[index], tables[index], architecture, map.files, blocks);
  map.blocks.assign(blocks.begin(), blocks.end());
  return map.size() <= SourceMap::largest ? map : SourceMap{};
}

}  // namespace flopstat::sass
