// A copy of what the program told a descriptor of cuDNN's graph interface.
#pragma once

#include <memory>

#include "counting/calls/routine.hpp"

namespace flopstat::calls {

struct Descriptor {
  std::map<int, std::vector<std::int64_t>> numbers;  // by attribute
  std::map<int, std::vector<std::shared_ptr<const Descriptor>>> parts;
  std::optional<Call> work;  // of an operation graph, and of all that is made from one

  // Each is null, or `otherwise`, if the attribute was not set.
  [[nodiscard]] const Descriptor* part(int attribute) const {
    const auto found = parts.find(attribute);
    return found == parts.end() || found->second.empty() ? nullptr : found->second.front().get();
  }
  [[nodiscard]] std::int64_t number(int attribute, std::int64_t otherwise = -1) const {
    const auto found = numbers.find(attribute);
    return found == numbers.end() || found->second.empty() ? otherwise : found->second.front();
  }
};

// Nothing if the graph has no convolution or matrix product, or if its sizes are in the GPU's memory.
std::optional<Call> work_of_graph(std::span<const std::shared_ptr<const Descriptor>> operations);

}  // namespace flopstat::calls
