// Functions that take the place of a library's routines.
#pragma once

#include "counting/calls/routine.hpp"

namespace flopstat {

struct Binding {
  const calls::Routine* routine = nullptr;
  void* target = nullptr;
  calls::Getters getters;  // of the library that has `target`
};

using ArgumentWords = std::array<calls::Word, calls::most_parameters>;
using Forward = int (*)(const Binding& binding, const ArgumentWords& arguments);

// A function that hands its arguments to `forward`. It is the same each time for one target, and null when
// there are too many.
void* stand_in_for(Binding binding, Forward forward);

// Makes the real call.
int call_target(const Binding& binding, const ArgumentWords& arguments);

}  // namespace flopstat
