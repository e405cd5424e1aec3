#include "commands/suggestion.hpp"

#include <algorithm>
#include <vector>

namespace flopstat {
namespace {

// A slip adds, drops or changes a letter, or swaps two.
std::size_t slips_between(std::string_view one, std::string_view other) {
  std::vector slips(one.size() + 1, std::vector<std::size_t>(other.size() + 1));
  for (std::size_t i = 0; i <= one.size(); ++i) {
    for (std::size_t j = 0; j <= other.size(); ++j) {
      std::size_t& least = slips[i][j] = std::max(i, j);
      if (i == 0 || j == 0) continue;
      least = std::min({slips[i - 1][j] + 1, slips[i][j - 1] + 1,
                        slips[i - 1][j - 1] + (one[i - 1] == other[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && one[i - 1] == other[j - 2] && one[i - 2] == other[j - 1])
        least = std::min(least, slips[i - 2][j - 2] + 1);
    }
  }
  return slips.back().back();
}

}  // namespace

std::optional<std::string> suggestion_for(std::string_view typed, std::span<const std::string> known) {
  std::optional<std::string> nearest;
  std::size_t fewest = typed.size() > 5 ? 3 : 2;
  for (const std::string& word : known) {
    if (word == typed || typed.size() > word.size() + 2) continue;
    const std::size_t slips = typed.size() > 2 && word.starts_with(typed) ? 1 : slips_between(typed, word);
    if (slips >= fewest) continue;
    fewest = slips;
    nearest = word;
  }
  return nearest;
}

}  // namespace flopstat
