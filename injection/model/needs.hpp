#pragma once

#include "model/kind.hpp"

namespace flopstat {

// What the kind lacks: first one reading of each pass, then new ones whenever its duration moves.
Needs needs_of(const Kind& kind, const Chip& chip);

}  // namespace flopstat
