#pragma once

#include <link.h>

#include <shared_mutex>

namespace flopstat {

// True in the fork handlers that were registered before ours. In the child, any lock of ours may be taken.
bool is_forking();

// Hold one during a walk over the loaded libraries. A child that was forked during one could never load
// another.
class LibraryWalk {
 public:
  LibraryWalk();

 private:
  std::shared_lock<std::shared_mutex> lock_;
};

// No library is unloaded meanwhile. `visit` returns true to go on.
template <class Visit>
void for_each_library(const Visit& visit) {
  const LibraryWalk walk;
  dl_iterate_phdr([](dl_phdr_info* library, std::size_t,
                     void* each) noexcept { return (*static_cast<const Visit*>(each))(*library) ? 0 : 1; },
                  const_cast<Visit*>(&visit));
}

}  // namespace flopstat
