#pragma once

#include <cstddef>
#include <functional>

namespace flopstat {

// Long work under the session's lock calls this between its steps, to let a waiting launch through. After
// false it must return at once: the lock may be lost, or what it works on changed.
using GiveWay = std::function<bool()>;

inline bool never_give_way() { return true; }

// How many launches or records make a step of a few microseconds.
inline constexpr std::size_t short_step = 32;

}  // namespace flopstat
