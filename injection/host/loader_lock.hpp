#pragma once

#include <link.h>
#include <pthread.h>

#include <cstddef>

namespace flopstat {

// The recursive lock that dl_iterate_phdr holds, which glibc gives no way to try. Null if it was not found.
pthread_mutex_t* loader_lock();

// It waits for that lock without end, so use `for_each_library`.
template <class Visit>
void walk_libraries(const Visit& visit) {
  const auto call = [](dl_phdr_info* library, std::size_t size, void* each) noexcept {
    const bool is_for_the_unwinder = size <= offsetof(dl_phdr_info, dlpi_adds);  // see own_exceptions.cpp
    return is_for_the_unwinder || (*static_cast<const Visit*>(each))(*library) ? 0 : 1;
  };
  dl_iterate_phdr(call, const_cast<Visit*>(&visit));
}

}  // namespace flopstat
