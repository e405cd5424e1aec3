#include "common/typed_text.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "common/settings.hpp"

namespace flopstat {
namespace {

// Empty if there is no such user.
std::string home_of(const std::string& user) {
  if (user.empty() && !environment("HOME").empty()) return std::string(environment("HOME"));
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> room(16384);
  if (user.empty()) {
    getpwuid_r(getuid(), &entry, room.data(), room.size(), &found);
  } else {
    getpwnam_r(user.c_str(), &entry, room.data(), room.size(), &found);
  }
  return found == nullptr ? "" : found->pw_dir;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string folded(std::string_view text) {
  std::string lower(trimmed(text));
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string with_home(std::string_view path) {
  if (!path.starts_with('~')) return std::string(path);
  const std::size_t end = std::min(path.find('/'), path.size());
  std::string home = home_of(std::string(path.substr(1, end - 1)));
  return home.empty() ? std::string(path) : home.append(path.substr(end));
}

}  // namespace flopstat
