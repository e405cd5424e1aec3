#include "analysis/line_flops.hpp"

#include <algorithm>

#include "analysis/linear_bounds.hpp"

namespace flopstat {
namespace {

// What one count of a counter is. It is no operations for what is not arithmetic.
std::pair<Precision, double> worth_of(Counter counter) {
  Counts one;
  one[counter] = 1;
  const Operations done = operations(one);
  const Precision precision =
      std::ranges::max(all_of<Precision>, {}, [&](Precision each) { return done[each]; });
  return {precision, done[precision]};
}

std::optional<LinearBounds> bounds_on_blocks(const SourceMap& map, const Counts& counts) {
  // A kernel that is short of registers has one sum for each precision.
  const bool by_precision =
      counts[Counter::asked_fp64] + counts[Counter::asked_fp32] + counts[Counter::asked_fp16] > 0;
  std::map<Counter, LinearBounds::Equation> by_sum;
  const auto add = [&](Counter counter, double amount, std::optional<std::size_t> block) {
    const auto [precision, each] = worth_of(counter);
    if (each == 0 || amount == 0) return;
    LinearBounds::Equation& equation = by_sum[by_precision ? counter_of(precision) : counter];
    equation.factors.resize(map.blocks.size());
    (block ? equation.factors[*block] : equation.total) += each * amount;
  };
  for (const Counter counter : all_of<Counter>) add(counter, counts[counter], std::nullopt);
  for (std::size_t block = 0; block < map.blocks.size(); ++block) {
    for (const SourceTerm& term : map.blocks[block]) add(term.counter, term.amount, block);
  }
  std::vector<LinearBounds::Equation> equations;
  equations.reserve(by_sum.size());
  for (auto& [sum, equation] : by_sum) equations.push_back(std::move(equation));
  return equations.empty() ? std::nullopt : LinearBounds::of(std::move(equations));
}

}  // namespace

void add_line_flops(const SourceMap& map, const Counts& counts, FlopsByLine& lines) {
  std::map<std::pair<LineFlops*, Precision>, std::map<std::size_t, double>> weights;  // by block
  for (std::size_t block = 0; block < map.blocks.size(); ++block) {
    for (const SourceTerm& term : map.blocks[block]) {
      const auto [precision, each] = worth_of(term.counter);
      if (term.line > 0)
        weights[{&lines[{map.files.at(term.file).path, term.line}], precision}][block] += each * term.amount;
    }
  }
  const Operations all = operations(counts);
  std::optional<LinearBounds> bounds = bounds_on_blocks(map, counts);
  for (const auto& [key, of_blocks] : weights) {
    const auto& [line, precision] = key;
    std::vector<long double> dense(map.blocks.size());
    for (const auto& [block, weight] : of_blocks) dense[block] = weight;
    const auto [least, most] = bounds ? bounds->range_of(dense) : LinearBounds::Range{0, all[precision]};
    line->least[precision] += std::clamp(least, 0.0, all[precision]);
    line->most[precision] += std::clamp(most, 0.0, all[precision]);
  }
}

}  // namespace flopstat
