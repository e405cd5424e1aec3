#pragma once

#include <string_view>

namespace flopstat {

// Puts our lines between the program's, in a pipe or a file. Until it is destroyed, stderr goes through a
// process of its own, and so does stdout if it is the same file. That process stays for as long as any other
// can write, so a daemon that the program leaves loses nothing.
class LineRelay {
 public:
  // It forks, so make it before any thread.
  LineRelay();
  // Waits for what has been written so far.
  ~LineRelay();
  LineRelay(const LineRelay&) = delete;
  LineRelay& operator=(const LineRelay&) = delete;

  // Shown when the program next ends a line, unless a newer one has come by then. It never waits.
  void show(std::string_view line) const;

 private:
  int callers_stderr_;
  int control_ = -1;
};

}  // namespace flopstat
