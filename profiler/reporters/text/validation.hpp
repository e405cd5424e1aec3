#pragma once

#include <string>

#include "validation/check.hpp"

namespace flopstat {

std::string validation_as_text(const Validation& validation);
std::string validation_as_json(const Validation& validation);

}  // namespace flopstat
