// usage: chip_metrics CHIP
// Prints each metric that flopstat reads on the chip, and its counter, so that a peer can be asked for the
// same.
#include <iostream>

#include "common/chips.hpp"

int main(int argc, char** argv) {
  const flopstat::Chip* chip = argc == 2 ? flopstat::find_chip(argv[1]) : nullptr;
  if (chip == nullptr) {
    std::cerr << "chip_metrics: expected the name of a known chip, such as GH100\n";
    return 2;
  }
  for (const flopstat::Pass& pass : chip->passes) {
    for (const flopstat::Metric& metric : pass)
      std::cout << metric.name << ' ' << name(metric.counter) << '\n';
  }
  return 0;
}
