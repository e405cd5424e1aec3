#pragma once

#include "analysis/report.hpp"
#include "common/json.hpp"

namespace flopstat {

// The rows of --by source.
Json source_as_json(const SourceView& view);

}  // namespace flopstat
