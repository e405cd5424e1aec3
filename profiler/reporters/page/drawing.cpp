#include "reporters/page/drawing.hpp"

#include <cctype>

#include "reporters/plain_text.hpp"

namespace flopstat {

// From the palettes of Okabe and Ito and of Paul Tol, for colour-blind readers. Shape tells tensor cores
// apart.
Paint paint_of(Precision precision) {
  constexpr Paint green{"green", "#009e73"};
  constexpr Paint pink{"pink", "#c4649b"};
  constexpr Paint olive{"olive", "#8a8a24"};
  constexpr EnumArray<Precision, Paint> paints{{green,
                                                {"blue", "#0072b2"},
                                                pink,
                                                green,
                                                {"amber", "#c98600"},
                                                pink,
                                                {"red", "#d55e00"},
                                                {"sky", "#3a9fd8"},
                                                {"indigo", "#5a48b5"},
                                                olive,
                                                {"wine", "#882255"},
                                                muted}};
  return paints[precision];
}

double text_width(std::string_view text) {
  const auto is_among = [](char c, std::string_view some) { return some.find(c) != std::string_view::npos; };
  double ems = 0;
  for (const char c : plain_text(text)) {
    if (is_among(c, " .,:;!|'/\\()[]-fijlrtI")) {
      ems += 0.32;
    } else if (is_among(c, "mwMW%@")) {
      ems += 0.96;
    } else {
      ems += std::isupper(static_cast<unsigned char>(c)) != 0 ? 0.74 : 0.57;
    }
  }
  return ems * font_size;
}

Markup text_at(Spot at, std::string_view text, Paint paint, std::string_view anchor) {
  return markup(R"(<text x="{}" y="{}" class="{}" fill="{}" text-anchor="{}">{}</text>)", at.x, at.y,
                paint.name, paint.colour, anchor, text);
}

Markup line_between(Spot from, Spot to, Paint paint, const Markup& attributes) {
  return markup(R"(<line x1="{}" y1="{}" x2="{}" y2="{}" class="{}" stroke="{}" {}/>)", from.x, from.y, to.x,
                to.y, paint.name, paint.colour, attributes);
}

Markup filled(const Box& box, Paint paint, double opacity) {
  return markup(R"(<rect x="{}" y="{}" width="{}" height="{}" class="{}" fill="{}" fill-opacity="{}"/>)",
                box.left, box.top, box.width(), box.height(), paint.name, paint.colour, opacity);
}

Markup chart(double height, std::string_view description, const Markup& content) {
  return markup(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                R"(font-family="Helvetica, Arial, 'Liberation Sans', sans-serif" font-size="{2}" )"
                "role=\"group\" aria-label=\"{3}\">\n{4}</svg>\n",
                chart_width, height, font_size, description, content);
}

}  // namespace flopstat
