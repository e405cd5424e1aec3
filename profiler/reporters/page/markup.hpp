// HTML and SVG, put together so that text cannot become markup by mistake.
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace flopstat {

struct Markup {
  std::string source;

  Markup& operator+=(const Markup& more) {
    source += more.source;
    return *this;
  }
};

// Safe between tags and in a quoted attribute.
std::string as_source(std::string_view text);
inline std::string as_source(const Markup& part) { return part.source; }
// A coordinate, which needs no more digits than these.
inline std::string as_source(double number) { return fmt::format("{:.5g}", number); }
inline std::string as_source(std::size_t number) { return std::to_string(number); }

template <class>
using Source = std::string;

// As fmt::format, with every argument escaped unless it is Markup.
template <class... Parts>
Markup markup(fmt::format_string<Source<Parts>...> pattern, const Parts&... parts) {
  return {fmt::format(pattern, as_source(parts)...)};
}

}  // namespace flopstat
