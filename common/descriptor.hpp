#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <utility>

namespace flopstat {

// Owns an open file, or -1. It never has the number of a standard stream that the caller left closed.
class Descriptor {
 public:
  explicit Descriptor(int opened = -1) : number_(opened) {
    if (opened < 0 || opened > STDERR_FILENO) return;
    number_ = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(opened);
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

}  // namespace flopstat
