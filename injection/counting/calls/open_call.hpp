#pragma once

#include <functional>
#include <vector>

#include "model/launch_group.hpp"

namespace flopstat {

// What one launch did of its library call.
struct LaunchCredit {
  Shape* shape = nullptr;
  RangeId range = no_range;
  CallCredit credit;

  // Under the session's lock.
  void file() const { shape->credits[range].merge(credit); }
};

// The launches that one library call has made so far. It belongs to the calling thread.
class OpenCall {
 public:
  enum class Role : std::uint8_t { helper, arithmetic, tensor_products };

  struct Launch {
    Shape* shape = nullptr;    // null if the launch was not selected
    RangeId range = no_range;  // `captured` in a graph's capture
    Role role = Role::helper;
  };

  explicit OpenCall(const Call& call) : call_(call) {}

  [[nodiscard]] const Call& call() const { return call_; }
  [[nodiscard]] const Launch& latest() const { return launches_.back(); }

  // Under the session's lock.
  void add(const Kernel& kernel, Shape* shape, RangeId range);
  void add(const Launch& launch) { launches_.push_back(launch); }
  // It failed, or a launch of its did, or had kernels that cannot be told. Its work is then left to the
  // counters.
  void lose_track() { is_tracked_ = false; }
  // After the call: shares its work among the launches that did it.
  void share_work(const std::function<void(const LaunchCredit&)>& give) const;

 private:
  const Call& call_;
  std::vector<Launch> launches_;
  bool is_tracked_ = true;
};

}  // namespace flopstat
