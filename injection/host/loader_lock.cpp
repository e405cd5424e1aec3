#include "host/loader_lock.hpp"

#include <dlfcn.h>

#include <span>

#include "host/thread_id.hpp"

namespace flopstat {
namespace {

std::span<std::byte> loaders_state() {
  void* const start = dlsym(RTLD_DEFAULT, "_rtld_global");
  Dl_info unused{};
  void* symbol = nullptr;
  const bool is_found =
      start != nullptr && dladdr1(start, &unused, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr;
  dlerror();  // ours is not the program's
  return {static_cast<std::byte*>(start), is_found ? static_cast<const ElfW(Sym)*>(symbol)->st_size : 0};
}

// Its place differs between versions. It is the one lock there that this thread takes again in a second walk.
pthread_mutex_t* find_lock() noexcept {
  const std::span<std::byte> state = loaders_state();
  const pid_t self = thread_id();
  pthread_mutex_t* found = nullptr;
  walk_libraries([&](const dl_phdr_info&) {
    for (std::size_t at = 0; at + sizeof(pthread_mutex_t) <= state.size(); at += alignof(pthread_mutex_t)) {
      auto* const lock = reinterpret_cast<pthread_mutex_t*>(&state[at]);
      if (lock->__data.__owner != self || lock->__data.__kind != PTHREAD_MUTEX_RECURSIVE) continue;
      const volatile unsigned& depth = lock->__data.__count;
      walk_libraries([&, before = depth](const dl_phdr_info&) {
        if (depth == before + 1) found = lock;
        return false;
      });
    }
    return false;
  });
  return found;
}

// Found as this library loads, which has just needed the lock itself.
pthread_mutex_t* const the_lock = find_lock();

}  // namespace

pthread_mutex_t* loader_lock() { return the_lock; }

}  // namespace flopstat
