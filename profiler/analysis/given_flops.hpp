// --flops: the user's own counts, for where the counters cannot be read.
#pragma once

#include <map>
#include <span>

#include "common/counters.hpp"
#include "common/settings.hpp"

namespace flopstat {

struct GivenFlops {
  Pattern kernel;
  double per_launch;
  Precision precision;
};

// KERNEL=COUNT[:PRECISION]. Throws std::invalid_argument.
GivenFlops parse_given_flops(std::string_view text);

// What the user says that the whole run needed, as counted on paper.
struct ModelFlops {
  double count = 0;
  std::optional<Precision> precision;  // by default, the run's main one
};

// "COUNT" or "COUNT:PRECISION". Throws std::invalid_argument.
ModelFlops parse_model_flops(std::string_view text);

class GivenFlopsTable {
 public:
  explicit GivenFlopsTable(std::span<const GivenFlops> given) : given_(given), matched_(given.size()) {}

  // Nothing if no pattern matches. For each precision, the last that matches holds.
  std::optional<Operations> per_launch(const std::string& symbol);
  // Names each pattern that has matched nothing.
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  std::span<const GivenFlops> given_;
  std::vector<bool> matched_;
  std::map<std::string, std::optional<Operations>> by_symbol_;
};

}  // namespace flopstat
