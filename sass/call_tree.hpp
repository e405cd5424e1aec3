// The code that a kernel can run. With -rdc, each function has a section of its own, even a division's slow
// path. Otherwise they are all in the kernel's.
#pragma once

#include "sass/function_info.hpp"

namespace flopstat::sass {

struct Function {
  std::uint32_t symbol = 0;
  const Section* text = nullptr;
  const Section* attributes = nullptr;
  std::vector<Instruction> code;
  FunctionInfo info;  // instructions with a relocation are pinned too
};

// The kernel comes first. Throws Refusal unless each call's target is known.
std::vector<Function> call_tree(const ElfFile& module, std::uint32_t kernel,
                                const Architecture& architecture);

}  // namespace flopstat::sass
