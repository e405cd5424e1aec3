#include "common/exact_plan.hpp"

#include "common/field_reader.hpp"
#include "common/json.hpp"
#include "common/profile_folder.hpp"

namespace flopstat {

void store_plan(const std::filesystem::path& file, const ExactPlan& plan) {
  replace_file(file, to_text({{"pass", plan.pass}}));
}

ExactPlan load_plan(const std::filesystem::path& file) {
  ExactPlan plan;
  read_json(file, [&](FieldReader& stored) { stored.field("pass", plan.pass); });
  return plan;
}

}  // namespace flopstat
