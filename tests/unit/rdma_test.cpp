#include <gtest/gtest.h>

#include <filesystem>

#include "common/profile_folder.hpp"
#include "state/rdma.hpp"

namespace flopstat {
namespace {

namespace fs = std::filesystem;

TEST(Rdma, AnOpenAdapterIsNoticed) {
  const RemovedAtEnd descriptors(first_free(fs::path(testing::TempDir()) / "flopstat-descriptors"));
  make_folder(descriptors.path());
  fs::create_symlink("/dev/nvidia0", descriptors.path() / "3");
  EXPECT_FALSE(has_rdma_device(descriptors.path()));
  fs::create_symlink("/dev/infiniband/uverbs0", descriptors.path() / "4");
  EXPECT_TRUE(has_rdma_device(descriptors.path()));
}

}  // namespace
}  // namespace flopstat
