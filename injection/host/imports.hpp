// The driver loads this library too late for its symbols to come first, so each caller's import is changed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flopstat {

// A function that a loaded library, or the program itself, takes from another.
struct Import {
  std::string name;
  std::string importer;             // its path; empty for the program
  std::vector<std::string> needed;  // the libraries that it was linked with
  void* target = nullptr;           // null until the first call, where binding is lazy
};

struct Redirection {
  // The loader's lock is held, so it must not call the loader.
  bool (*may_apply)(std::string_view name);
  // Null to leave the import as it is.
  void* (*replacement)(const Import& import);
};

// Add them all before the first call of `redirect_imports`.
void add_redirection(Redirection redirection);

// For the libraries loaded since the last call. If there are any, it waits for a load that is under way, and
// clears this thread's dlerror.
void redirect_imports();
// The same, but only if this handle from dlopen is of a library that has not been done.
void redirect_imports_of(void* handle);

}  // namespace flopstat
