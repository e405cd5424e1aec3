// Numbers and names as a person reads them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/profile.hpp"

namespace flopstat {

// Three significant digits and an SI prefix: "12.3 T" + unit.
std::string scaled(double value, std::string_view unit = "");
std::string duration(double seconds);
// "76%", "2.9%", "<0.1%"
std::string percent(double value);
// "1,207,968,768"
std::string grouped(double count);
// "1 launch", "3 launches"
std::string counted(std::uint64_t count, std::string_view singular, std::string_view plural);

// "H100 80GB HBM3"
std::string_view model_name(std::string_view gpu);
// "BF16 tensor", or with `brief` "BF16 TC"
std::string label(Precision precision, bool brief = false);
// "FLOP" or "OP"
std::string_view unit(Precision precision);
// "<<<(48,2),192>>>"
std::string label(const Geometry& geometry);
// "M=64 N=32 K=16 bf16"
std::string label(const CallShape& call);

// With control characters spelled out, so that a name cannot drive the terminal.
std::string printable(std::string_view text);
// Quoted so that a shell reads it back as it is.
std::string shell_words(std::span<const std::string> words);
// Lines of at most `width` columns, where the words allow, with later ones indented.
std::string wrapped(std::string_view text, std::size_t width);

}  // namespace flopstat
