#include "counting/calls/open_call.hpp"

#include <algorithm>

namespace flopstat {

void OpenCall::add(const Kernel& kernel, Shape* shape, RangeId range) {
  const Role if_working =
      call_.is_products && kernel.code.uses_tensor ? Role::tensor_products : Role::arithmetic;
  add({shape, range, kernel.is_named_as_helper ? Role::helper : if_working});
}

void OpenCall::share_work(const std::function<void(const LaunchCredit&)>& give) const {
  Role highest = Role::helper;
  for (const Launch& launch : launches_) highest = std::max(highest, launch.role);
  const auto workers = std::ranges::count(launches_, highest, &Launch::role);
  // There is no telling how much a launch that was left out did.
  const bool is_whole = is_tracked_ && std::ranges::none_of(launches_, [&](const Launch& each) {
                          return each.role == highest && each.shape == nullptr;
                        });
  for (const Launch& launch : launches_) {
    if (launch.shape == nullptr) continue;
    const bool works = launch.role == highest;
    const double share = works ? 1.0 / static_cast<double>(workers) : 0;
    give({launch.shape,
          launch.range,
          {1, share * call_.flop, share * call_.read_bytes, share * call_.written_bytes, works && workers > 1,
           works && !is_whole}});
  }
}

}  // namespace flopstat
