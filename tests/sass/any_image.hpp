// What the library does with a module's image, which may hold anything.
#pragma once

#include "sass/cubin.hpp"
#include "sass/probed_kernel.hpp"
#include "sass/refusal.hpp"
#include "tests/sass/cubin_file.hpp"

namespace flopstat::sass {

struct Outcome {
  std::size_t copies = 0;
  std::size_t failures = 0;
  std::size_t largest_copy = 0;  // in bytes
};

// Catches only what the library does.
inline Outcome read_and_probe(Bytes image) {
  Outcome outcome;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Refusal&) {
      ++outcome.failures;
    } catch (const std::out_of_range&) {
      ++outcome.failures;
    }
  };
  attempt([&] { read_cubin(ElfFile::read_from(image)); });
  ElfFile module;
  attempt([&] { module = ElfFile::read_from(image); });
  for (const Symbol& symbol : module.symbols) {
    if (!symbol.is_kernel()) continue;
    attempt([&] {
      const std::size_t bytes = make_probed_kernel(module, symbol.name, made_up_address).cubin.size();
      outcome.copies += bytes > 0 ? 1 : 0;
      outcome.largest_copy = std::max(outcome.largest_copy, bytes);
    });
  }
  return outcome;
}

}  // namespace flopstat::sass
