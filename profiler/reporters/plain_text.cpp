#include "reporters/plain_text.hpp"

#include <fmt/format.h>
#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include "reporters/words.hpp"

namespace flopstat {

std::string plain_text(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    rapidjson::MemoryStream bytes(text.data(), text.size());
    unsigned code = 0;
    const bool allowed = rapidjson::UTF8<>::Decode(bytes, &code) && code != 0xfffe && code != 0xffff;
    if (allowed) {
      valid += text.substr(0, bytes.Tell());
    } else {
      valid += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
    }
    text.remove_prefix(allowed ? bytes.Tell() : 1);
  }
  return printable(valid);
}

}  // namespace flopstat
