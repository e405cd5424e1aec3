// Parses JSON that may be damaged or hostile.
#pragma once

#include <rapidjson/document.h>

#include <string>
#include <vector>

#include "common/json_heap.hpp"

namespace flopstat {

using JsonPool = rapidjson::MemoryPoolAllocator<JsonHeap>;
using ParsedJson = rapidjson::GenericValue<rapidjson::UTF8<>, JsonPool>;

class JsonParser {
 public:
  static constexpr std::size_t deepest = 16;
  static constexpr std::size_t most_values_in_a_line = std::size_t{1} << 20U;

  // The object points into `text`, which is spoiled, and is valid until the next call. Throws
  // std::runtime_error.
  const ParsedJson& parse(std::string& text, std::size_t most_values = most_values_in_a_line);

 private:
  // Every line reuses this, since a large job has gigabytes of them.
  std::vector<char> storage_ = std::vector<char>(std::size_t{32} << 10U);
  JsonPool pool_{storage_.data(), storage_.size()};
  rapidjson::GenericDocument<rapidjson::UTF8<>, JsonPool, JsonHeap> document_{&pool_};
};

}  // namespace flopstat
