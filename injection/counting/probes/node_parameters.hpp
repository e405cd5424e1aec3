#pragma once

#include <span>
#include <vector>

#include "cuda/api.hpp"

namespace flopstat {

// A kernel node's parameters, with a copy of its arguments: a node frees those that it has shown when it gets
// others.
class NodeParameters {
 public:
  NodeParameters(const CUDA_KERNEL_NODE_PARAMS& original, std::span<void* const> arguments,
                 std::span<const std::size_t> sizes, CUfunction probed_copy)
      : original_(original), copy_(probed_copy) {
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      const auto* bytes = static_cast<const std::byte*>(arguments[index]);
      arguments_.emplace_back(bytes, bytes + sizes[index]);
    }
  }

  // The copy's if it is to add to `sums`, and the original's for 0. They last until the next call or move.
  const CUDA_KERNEL_NODE_PARAMS* with_sums(CUdeviceptr sums) {
    list_.clear();
    for (std::vector<std::byte>& argument : arguments_) list_.push_back(argument.data());
    list_.push_back(&(sums_ = sums));
    given_ = original_;
    given_.kernelParams = list_.data();
    given_.extra = nullptr;
    if (sums != 0) {
      given_.func = copy_;
      given_.kern = nullptr;
    }
    return &given_;
  }

 private:
  CUDA_KERNEL_NODE_PARAMS original_;
  CUfunction copy_;
  std::vector<std::vector<std::byte>> arguments_;
  CUDA_KERNEL_NODE_PARAMS given_{};
  std::vector<void*> list_;
  CUdeviceptr sums_ = 0;
};

}  // namespace flopstat
