#pragma once

#include <filesystem>

namespace flopstat {

// True if the process has opened a device that can write to GPU memory with no call to CUDA: an InfiniBand,
// EFA or Slingshot adapter, GDRCopy or GPUDirect Storage.
bool has_rdma_device(const std::filesystem::path& descriptors = "/proc/self/fd");

}  // namespace flopstat
