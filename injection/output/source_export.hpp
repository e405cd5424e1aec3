#pragma once

#include <map>
#include <vector>

#include "common/profile.hpp"
#include "model/launch_group.hpp"

namespace flopstat {

// Gathers the source maps of one device's kernels.
class SourceExport {
 public:
  // `kernel` is the index of its kernel's record.
  void add(const LaunchGroup& launch_group, std::size_t kernel);
  void describe(Profile& profile) const;

 private:
  // A record for probed nodes can stand for several kernels of one name.
  std::map<std::size_t, std::vector<std::shared_ptr<const SourceMap>>> maps_;
};

// Gives source files their digests. It reads each file once, so call it with no lock that a launch needs.
class SourceDigests {
 public:
  void fill_in(Profile& profile);

 private:
  std::map<SourceFile, std::uint64_t> digests_;
};

}  // namespace flopstat
