#pragma once

#include <sys/types.h>

#include <set>

#include "commands/commands.hpp"
#include "common/descriptor.hpp"

namespace flopstat {

// A signal does not say whether it was sent to us alone, or to the program too: by the terminal, to a process
// group, to a whole job, or by `pkill -f`. So an idle process stands beside the program, in its group and
// with its words. What that one gets, the program has got.
class SignalWitness {
 public:
  // Every signal must be blocked.
  explicit SignalWitness(const Arguments& command);
  ~SignalWitness();
  SignalWitness(const SignalWitness&) = delete;
  SignalWitness& operator=(const SignalWitness&) = delete;

  // The signals that it has got since the last call. None if it has been killed.
  std::multiset<int> ask();

  // Readable when it has got one.
  [[nodiscard]] int descriptor() const { return socket_.get(); }

 private:
  Descriptor socket_;
  pid_t pid_ = -1;
};

}  // namespace flopstat
