#include "names.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "common/typed_text.hpp"

namespace flopstat {
namespace {

// Each list has a space on both sides of every word.
constexpr std::string_view likely_endings =
    " auth bearer cookie key pass pat pw pwd sig signature token webhook ";
// --eos-token, --label-key, --forward-pass
constexpr std::string_view plain_qualifiers =
    " audio backward bos by cache cls column context data dataset decoder end eod eos eot field first forward"
    " group image index initializer input instance json label last mask max metric min model new"
    " next num output pad padding per placeholder primary prompt query response second sep single sort "
    "special"
    " split start stop target text think two unk video ";
// --password-file names where the secret is, and is none.
constexpr std::string_view plain_endings = " dir env file len length name path stdin type var ";

bool is_among(std::string_view list, const std::string& word) {
  return list.find(' ' + word + ' ') != std::string_view::npos;
}

// In lower case, and without numbers: "hubAPI_key2" has hub, api and key.
std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  char previous = 0;
  for (const char c : name) {
    const bool goes_on = is_upper(previous) || (is_lower(previous) && is_lower(c));
    previous = c;
    if (!is_upper(c) && !is_lower(c)) continue;
    (goes_on ? words.back() : words.emplace_back()) += c;
  }
  for (std::string& word : words) word = folded(word);
  return words;
}

}  // namespace

Secrecy secrecy_of(std::string_view name) {
  constexpr std::size_t longest_name = 200;
  if (name.size() > longest_name || name == "PWD") return Secrecy::none;
  const std::vector<std::string> words = words_of(name);
  if (words.empty() || words.front() == "no" || is_among(plain_endings, words.back())) return Secrecy::none;
  std::string joined;
  for (const std::string& word : words) joined += word;
  for (const char* mark : {"password", "passwd", "passphrase", "secret", "credential", "authorization",
                           "apikey", "accesskey", "accountkey", "privatekey", "licensekey"}) {
    if (joined.find(mark) != std::string::npos) return Secrecy::certain;
  }
  for (const char* mark : {"accesstoken", "apitoken", "authtoken", "hftoken", "hubtoken"}) {
    if (joined.find(mark) != std::string::npos && joined.find("tokenizer") == std::string::npos)
      return Secrecy::likely;
  }
  if (words.size() > 1 && is_among(plain_qualifiers, words[words.size() - 2])) return Secrecy::none;
  return is_among(likely_endings, words.back()) ? Secrecy::likely : Secrecy::none;
}

bool is_plain_setting(std::string_view value) {
  constexpr std::size_t longest_number = 5;
  constexpr std::size_t longest_marker = 24;
  if (value.size() > longest_marker) return false;
  return (value.size() <= longest_number && std::ranges::all_of(value, is_digit)) ||
         (value.starts_with('<') && value.ends_with('>')) ||
         is_among(" true false yes no on off none null ", folded(value));
}

bool is_authorization_scheme(std::string_view word) { return is_among(" bearer basic token ", folded(word)); }

}  // namespace flopstat
