#pragma once

#include "commands/line_sink.hpp"

namespace flopstat {

// Puts our lines between the program's, in a pipe or a socket. Until it is destroyed, stderr goes through a
// process of its own, and so does stdout if it is the same one. That process stays for as long as any other
// can write, so a daemon that the program leaves loses nothing.
class LineRelay : public LineSink {
 public:
  // It forks, so make it before any thread.
  LineRelay();
  // Waits for what has been written so far.
  ~LineRelay() override;

  // Shown when the program next ends a line, unless a newer one has come by then. It never waits.
  void show(std::string_view line) override;

 private:
  int callers_stderr_;
  int control_ = -1;
};

}  // namespace flopstat
