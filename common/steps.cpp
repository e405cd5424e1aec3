#include "common/steps.hpp"

namespace flopstat {

std::string_view name(StepSign sign) {
  constexpr EnumArray<StepSign, std::string_view> names{{"pattern", "token", "optimizer", "range"}};
  return names[sign];
}

std::string_view name(Gap gap) {
  constexpr EnumArray<Gap, std::string_view> names{
      {"launch", "stall", "read_back", "copy_to_device", "copy_to_host", "other_copy"}};
  return names[gap];
}

}  // namespace flopstat
