#pragma once

#include <vector>

#include "model/launch_group.hpp"

namespace flopstat {

// The launches that one library call has made so far.
class OpenCall {
 public:
  explicit OpenCall(const Call& call) : call_(call) {}

  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] bool has_launched() const { return !launches_.empty(); }

  // `shape` is null if the launch was not selected. `range` is `captured` in a graph's capture.
  void add(const Kernel& kernel, Shape* shape, RangeId range) {
    launches_.push_back({&kernel, shape, range});
  }
  // It failed, or a launch of its did, or had kernels that cannot be told. Its work is then left to the
  // counters.
  void lose_track() { is_tracked_ = false; }
  // After the call: gives its work to the launches that did it.
  void credit() const;

 private:
  struct Launch {
    const Kernel* kernel;
    Shape* shape;
    RangeId range;
  };

  const Call& call_;
  std::vector<Launch> launches_;
  bool is_tracked_ = true;
};

}  // namespace flopstat
