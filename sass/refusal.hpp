#pragma once

#include <stdexcept>

namespace flopstat::sass {

// A kernel is left alone. The text says why, in words that can follow "it".
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace flopstat::sass
