#include "host/libraries.hpp"

#include <pthread.h>

#include <memory>

namespace flopstat {
namespace {

std::shared_mutex& walks() {
  static std::shared_mutex mutex;
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { std::construct_at(&mutex); });
  return mutex;
}

}  // namespace

LibraryWalk::LibraryWalk() : lock_(walks()) {}

}  // namespace flopstat
