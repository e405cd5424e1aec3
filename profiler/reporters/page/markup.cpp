#include "reporters/page/markup.hpp"

#include "reporters/plain_text.hpp"

namespace flopstat {

std::string as_source(std::string_view text) {
  std::string source;
  for (const char c : plain_text(text)) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    source += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string{c};
  }
  return source;
}

}  // namespace flopstat
