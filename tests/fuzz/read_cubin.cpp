// libFuzzer's target: whatever a module's image holds, it is refused or read and probed. See scripts/fuzz.
#include "tests/sass/any_image.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  flopstat::sass::read_and_probe(std::as_bytes(std::span(bytes, size)));
  return 0;
}
