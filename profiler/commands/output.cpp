#include "commands/output.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "reporters/words.hpp"

namespace flopstat {

void print(std::FILE* destination, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), destination) != text.size() || std::fflush(destination) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

void print_error(std::string_view message) {
  static_cast<void>(std::fputs(fmt::format("flopstat: {}\n", printable(message)).c_str(), stderr));
}

bool write_all(int descriptor, std::string_view text) noexcept {
  while (!text.empty()) {
    if (const ssize_t written = write(descriptor, text.data(), text.size()); written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd room{descriptor, POLLOUT, 0};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace flopstat
