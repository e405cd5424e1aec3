#include "common/exact_plan.hpp"

#include <fstream>

#include "common/json.hpp"
#include "common/profile_folder.hpp"

namespace flopstat {

void store_plan(const std::filesystem::path& file, const ExactPlan& plan) {
  replace_file(file, to_text({{"pass", plan.pass}}));
}

ExactPlan load_plan(const std::filesystem::path& file) {
  const Json stored = Json::parse(std::ifstream(file));
  return {stored.at("pass").get<std::size_t>()};
}

}  // namespace flopstat
