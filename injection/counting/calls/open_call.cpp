#include "counting/calls/open_call.hpp"

#include <algorithm>

namespace flopstat {
namespace {

enum class Role : std::uint8_t { helper, arithmetic, tensor_products };

Role role_of(const Kernel& kernel, const Call& call) {
  if (kernel.is_named_as_helper) return Role::helper;
  return call.is_products && kernel.code.uses_tensor ? Role::tensor_products : Role::arithmetic;
}

}  // namespace

void OpenCall::credit() const {
  Role highest = Role::helper;
  for (const Launch& launch : launches_) highest = std::max(highest, role_of(*launch.kernel, call_));
  const auto does_the_work = [&](const Launch& launch) { return role_of(*launch.kernel, call_) == highest; };
  const auto workers = std::ranges::count_if(launches_, does_the_work);
  // There is no telling how much a launch that was left out did.
  const bool is_whole = is_tracked_ && std::ranges::none_of(launches_, [&](const Launch& each) {
                          return does_the_work(each) && each.shape == nullptr;
                        });
  for (const Launch& launch : launches_) {
    if (launch.shape == nullptr) continue;
    CallCredit& credit = launch.shape->credits[launch.range];
    credit.add(call_, does_the_work(launch) ? 1.0 / static_cast<double>(workers) : 0);
    credit.has_gaps |= does_the_work(launch) && !is_whole;
  }
}

}  // namespace flopstat
