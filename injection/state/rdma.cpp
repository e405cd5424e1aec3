#include "state/rdma.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace flopstat {

bool has_rdma_device(const std::filesystem::path& descriptors) {
  constexpr std::array devices = {"/dev/infiniband/uverbs", "/dev/cxi", "/dev/gdrdrv", "/dev/nvidia-fs"};
  std::error_code error;
  for (const auto& descriptor : std::filesystem::directory_iterator(descriptors, error)) {
    const std::string file = std::filesystem::read_symlink(descriptor, error);
    if (std::ranges::any_of(devices, [&](const char* device) { return file.starts_with(device); }))
      return true;
  }
  return false;
}

}  // namespace flopstat
