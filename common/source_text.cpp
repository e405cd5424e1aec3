#include "common/source_text.hpp"

#define XXH_INLINE_ALL
#include <sys/stat.h>
#include <xxhash.h>

#include "common/descriptor.hpp"

namespace flopstat {

std::optional<SourceText> read_source(const std::string& path) {
  constexpr off_t largest = 4 << 20;
  // Merely opening a device can change it, and files in /proc claim to be empty.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
      status.st_size > largest)
    return std::nullopt;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  SourceText source{std::string(static_cast<std::size_t>(status.st_size), '\0'),
                    static_cast<std::uint64_t>(status.st_mtime)};
  if (file.get() < 0 || read(file.get(), source.text.data(), source.text.size()) != status.st_size)
    return std::nullopt;
  source.digest = XXH3_64bits(source.text.data(), source.text.size());
  return source;
}

}  // namespace flopstat
