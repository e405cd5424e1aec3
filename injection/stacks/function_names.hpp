#pragma once

#include <map>
#include <set>

#include "stacks/native_stack.hpp"

namespace flopstat {

// The symbols of the functions that hold some addresses. It keeps no file's whole table: PyTorch's has
// hundreds of thousands.
class FunctionNames {
 public:
  // Reads the files that hold any new ones.
  void learn(const std::set<CodeAddress>& addresses);
  // Mangled. Empty if its file has no symbol for it.
  [[nodiscard]] const std::string& operator[](const CodeAddress& address) const { return names_.at(address); }

 private:
  std::map<CodeAddress, std::string> names_;
};

}  // namespace flopstat
