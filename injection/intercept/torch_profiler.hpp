#pragma once

#include "session/session.hpp"

namespace flopstat {

// CUPTI takes one subscriber, so PyTorch's calls to it go to stand-ins, which give it the session's records.
void share_with_torch_profiler(Session& session);

}  // namespace flopstat
