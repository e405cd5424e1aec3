// scripts/sanitize includes this first. GCC 12's TSan does not see pthread_mutex_clocklock, so timed mutexes
// are made to use the older call.
#pragma once

#include <version>

#undef _GLIBCXX_USE_PTHREAD_MUTEX_CLOCKLOCK
