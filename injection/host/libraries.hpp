#pragma once

#include <shared_mutex>

#include "host/loader_lock.hpp"

namespace flopstat {

// True in the fork handlers that were registered before ours. In the child, any lock of ours may be taken.
bool is_forking();

// Hold one during a walk over the loaded libraries, or the stack, and walk only if it is true. It is false if
// another thread keeps the loader's lock: one that lists the libraries from Python waits there for the GIL,
// which this thread may hold. It also holds forks back, since the child could never load another library.
class LibraryWalk {
 public:
  LibraryWalk();
  ~LibraryWalk();
  LibraryWalk(const LibraryWalk&) = delete;
  LibraryWalk& operator=(const LibraryWalk&) = delete;

  explicit operator bool() const { return may_walk_; }

 private:
  std::shared_lock<std::shared_mutex> no_fork_;
  bool may_walk_ = false;
};

// No library is unloaded meanwhile. `visit` returns true to go on. It gets none if no walk can be made now.
template <class Visit>
void for_each_library(const Visit& visit) {
  if (const LibraryWalk walk; walk) walk_libraries(visit);
}

}  // namespace flopstat
