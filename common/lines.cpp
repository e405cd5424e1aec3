#include "common/lines.hpp"

#include <array>
#include <stdexcept>

namespace flopstat {

bool read_line(std::istream& input, std::string& line, std::size_t longest_mib) {
  line.clear();
  std::array<char, 4096> piece;  // NOLINT(*-member-init): zeroing it for each line is slow
  while (true) {
    input.getline(piece.data(), piece.size());
    if (input.bad()) throw std::runtime_error("it cannot be read");
    const std::size_t size = static_cast<std::size_t>(input.gcount()) - (input.good() ? 1 : 0);
    if (line.size() + size > longest_mib << 20U)
      throw std::runtime_error("it has a line over " + std::to_string(longest_mib) + " MiB long");
    line.append(piece.data(), size);
    if (input.good() || input.eof()) return input.good() || !line.empty();
    input.clear();
  }
}

}  // namespace flopstat
