#include "reporters/finding_words.hpp"

#include <algorithm>
#include <cctype>

#include "analysis/kernel_names.hpp"
#include "reporters/words.hpp"

namespace flopstat {

bool are_all_in_steps(std::span<const Bottleneck> findings) {
  return std::ranges::all_of(findings, [](const Bottleneck& each) { return each.step_seconds.has_value(); });
}

std::string at_stake(const Bottleneck& finding, bool by_step) {
  return duration(by_step ? finding.step_seconds.value_or(0) : finding.seconds);
}

std::string cause_words(Cause cause) {
  std::string words(name(cause));
  std::ranges::replace(words, '_', cause == Cause::host_bound ? '-' : ' ');
  return words;
}

std::string short_place(const Bottleneck& finding, std::size_t width) {
  const std::string place = printable(finding.where);
  return shortened_names({&place, 1}, width).front();
}

std::string advice_sentence(const Bottleneck& finding) {
  std::string sentence = finding.advice + '.';
  sentence.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(sentence.front())));
  return sentence;
}

}  // namespace flopstat
