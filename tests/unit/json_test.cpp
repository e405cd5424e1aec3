#include "common/json.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <map>
#include <vector>

namespace flopstat {
namespace {

TEST(Json, KeepsKeysInTheOrderThatTheyFirstCame) {
  Json object = {{"b", 1}, {"a", Json()}};
  object["c"]["d"] = true;
  object.update({{"b", -2}, {"e", std::map<std::string, std::vector<double>>{{"f", {0.5, 2}}}}});
  EXPECT_EQ(to_text(object), "{\"b\":-2,\"a\":null,\"c\":{\"d\":true},\"e\":{\"f\":[0.5,2.0]}}\n");
}

TEST(Json, ACopyOwnsItsValues) {
  Json first = {{"text", std::string(40, 'a')}};
  const Json second = first;
  first["text"] = 1;
  EXPECT_EQ(to_text(second), "{\"text\":\"" + std::string(40, 'a') + "\"}\n");
}

TEST(Json, WritesWholeNumbersWholeAndUnknownOnesAsNull) {
  EXPECT_EQ(to_text(number(0x1p62)), "4611686018427387904\n");
  EXPECT_EQ(to_text(number(std::numeric_limits<double>::quiet_NaN())), "null\n");
  EXPECT_EQ(to_text(std::numeric_limits<double>::infinity()), "null\n");
}

TEST(Json, ThrowsWhenMemoryRunsOut) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer ends the process instead";
#endif
  EXPECT_THROW(JsonHeap::Free(JsonHeap::Malloc(std::size_t{1} << 62U)), std::bad_alloc);
}

}  // namespace
}  // namespace flopstat
