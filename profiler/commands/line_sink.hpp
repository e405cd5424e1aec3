#pragma once

#include <string_view>

namespace flopstat {

// A way to show a line on stderr that leaves the program's own output whole.
class LineSink {
 public:
  LineSink() = default;
  virtual ~LineSink() = default;
  LineSink(const LineSink&) = delete;
  LineSink& operator=(const LineSink&) = delete;

  // It may be dropped, since a newer one follows.
  virtual void show(std::string_view line) = 0;
};

}  // namespace flopstat
