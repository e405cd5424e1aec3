#include "common/secrets.hpp"

#include <algorithm>

#include "names.hpp"
#include "shapes.hpp"

namespace flopstat {
namespace {

constexpr std::size_t npos = std::string_view::npos;

bool is_one_of(char c, std::string_view set) { return set.find(c) != npos; }
bool in_name(char c) { return is_alphanumeric(c) || is_one_of(c, "-_."); }
bool is_quote(char c) { return c == '"' || c == '\''; }
bool ends_word(char c) { return is_one_of(c, " \t\r\n;&|"); }

bool is_secret(Secrecy secrecy, std::string_view value) {
  if (value.empty() || secrecy == Secrecy::none) return false;
  return secrecy == Secrecy::certain || !is_plain_setting(value);
}

// Whether `value` is a secret, when it is the word after `name`.
bool is_secret_after(std::string_view name, std::string_view value) {
  constexpr std::size_t shortest_key = 20;
  if (value.starts_with("--") || (value.starts_with('-') && value.size() == 2)) return false;
  if (name == "-u" || name == "--user") {  // curl's USER:PASSWORD, and not a container's UID:GID
    const std::size_t colon = value.find(':');
    return colon != npos && !is_plain_setting(value.substr(colon + 1));
  }
  if (name.starts_with('-')) return is_secret(secrecy_of(name), value);
  if (name == "login" || name == "Bearer") return value.size() >= shortest_key;
  // As in "set aws_secret_access_key X". A file's or a program's name has no value.
  const bool is_key = name.find('_') != npos && secrecy_of(name.substr(name.rfind('_'))) != Secrecy::none;
  return is_key && secrecy_of(name) == Secrecy::certain && !value.empty();
}

// Finds the values of secret names in a script, a URL's query, JSON or a list of settings.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  [[nodiscard]] std::string masked() const {
    std::string result;
    std::size_t copied = 0;
    for (std::size_t start = 0; start < text_.size();) {
      std::size_t end = start;
      while (in_name(at(end))) ++end;
      const Span value = end > start ? secret_after({start, end}) : Span{};
      if (value.end > value.start) {
        result.append(text_.substr(copied, value.start - copied)).append(mask);
        copied = value.end;
      }
      start = std::max({end, value.end, start + 1});
    }
    return result.append(text_.substr(copied));
  }

 private:
  struct Span {
    std::size_t start = 0;
    std::size_t end = 0;
  };

  [[nodiscard]] char at(std::size_t index) const { return index < text_.size() ? text_[index] : '\0'; }
  [[nodiscard]] std::string_view of(Span span) const {
    return text_.substr(span.start, span.end - span.start);
  }

  // A script within a script has \" for its quotes.
  [[nodiscard]] std::string_view quote_at(std::size_t index) const {
    if (is_quote(at(index))) return text_.substr(index, 1);
    return at(index) == '\\' && is_quote(at(index + 1)) ? text_.substr(index, 2) : "";
  }

  [[nodiscard]] std::size_t closing(std::string_view quote, std::size_t index) const {
    while (index < text_.size() && quote_at(index) != quote)
      index += at(index) == '\\' && quote != "'" ? 2 : 1;
    return std::min(index, text_.size());
  }

  [[nodiscard]] std::size_t after_blanks(std::size_t index) const {
    while (is_one_of(at(index), " \t") || (at(index) == '\\' && at(index + 1) == '\n'))
      index += at(index) == '\\' ? 2 : 1;
    return index;
  }

  // A word of the shell's. If it is one quoted string, that is without the quotes.
  [[nodiscard]] Span word_at(std::size_t start) const {
    std::size_t end = start;
    while (end < text_.size() && !ends_word(at(end))) {
      const std::string_view quote = quote_at(end);
      const auto is_last = [&](std::size_t index) {
        const char next = at(index + quote.size());
        return next == '\0' || ends_word(next) || is_one_of(next, ",)]}");
      };
      if (quote.empty()) {
        end += at(end) == '\\' ? 2 : 1;
      } else if (end > start && is_last(end)) {
        break;  // it closes a string that began before this word
      } else if (end > start && quote.starts_with('\\')) {
        end += quote.size();  // 'it'\''s'
      } else {
        const std::size_t close = closing(quote, end + quote.size());
        if (end == start && is_last(close)) return {start + quote.size(), close};
        end = close + quote.size();
      }
    }
    return {start, std::min(end, text_.size())};
  }

  // Empty if no secret follows the name.
  [[nodiscard]] Span secret_after(Span name) const {
    const char before = name.start > 0 ? at(name.start - 1) : '\0';
    const std::size_t name_end = name.end + quote_at(name.end).size();
    const std::size_t sign = after_blanks(name_end);
    const bool assigns = (at(sign) == '=' || (at(sign) == ':' && before != '/')) && at(sign + 1) != at(sign);
    if (!assigns) {
      const bool in_list = name_end > name.end && at(sign) == ',' && at(name.start) == '-';
      if ((sign == name_end && !in_list) || before == '/') return {};
      const Span value = word_at(in_list ? after_blanks(sign + 1) : sign);
      return is_secret_after(of(name), of(value)) ? value : Span{};
    }
    const Secrecy secrecy = secrecy_of(of(name));
    if (secrecy == Secrecy::none) return {};
    // To a shell, "TOKEN= ./app" gives no value.
    const std::size_t start = at(sign) == '=' && sign == name_end ? sign + 1 : after_blanks(sign + 1);
    Span value = word_at(start);
    if (is_authorization_scheme(of(value)) && at(value.end) == ' ') {
      value.end = word_at(value.end + 1).end;
    } else if (is_quote(before) && name_end == name.end && quote_at(start).empty()) {
      // "--password=two words"
      const bool escaped = name.start > 1 && at(name.start - 2) == '\\';
      value.end = closing(quote_at(name.start - (escaped ? 2 : 1)), start);
    }
    return is_secret(secrecy, of(value)) ? value : Span{};
  }

  std::string_view text_;
};

// sh -c, bash -lc, python -c
bool takes_script(std::string_view option) {
  return option.starts_with('-') && !option.starts_with("--") && option.ends_with('c');
}

std::string masked_word(std::string_view previous, const std::string& word) {
  if (std::ranges::all_of(previous, in_name) && is_secret_after(previous, word)) return std::string(mask);
  // The shell has taken the quotes away, so the value is all the rest, spaces included.
  const auto sign = static_cast<std::size_t>(std::ranges::find_if_not(word, in_name) - word.begin());
  if (!takes_script(previous) && is_one_of(word[sign], "=:") &&
      is_secret(secrecy_of(word.substr(0, sign)), word.substr(sign + 1))) {
    return word.substr(0, sign + 1).append(mask);
  }
  const std::string without_credentials = without_url_credentials(word);
  return Scanner(without_known_tokens(without_credentials)).masked();
}

}  // namespace

std::vector<std::string> without_secrets(std::span<const std::string> command) {
  std::vector<std::string> masked;
  masked.reserve(command.size());
  std::string_view previous;
  for (const std::string& word : command) {
    masked.push_back(masked_word(previous, word));
    previous = masked.back() == word ? std::string_view(word) : "";
  }
  return masked;
}

std::string without_secrets(std::string message, std::span<const std::string> words) {
  for (const std::string& word : words) {
    const std::string masked = masked_word("", word);
    if (masked == word) continue;
    for (std::size_t at = 0; (at = message.find(word, at)) != npos; at += masked.size())
      message.replace(at, word.size(), masked);
  }
  return message;
}

}  // namespace flopstat
