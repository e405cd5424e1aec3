#include "analysis/profile_reader.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "common/field_reader.hpp"
#include "common/lines.hpp"
#include "common/profile_schema.hpp"
#include "common/secrets.hpp"

namespace flopstat {
namespace {

// A command line of the most that Linux allows fits, however it is escaped.
constexpr std::size_t longest_line_mib = 64;

// Is shown every type of record, and reads the line as the one that it names.
struct LineReader {
  FieldReader& line;
  std::string_view own_type = line.get<std::string_view>("type");
  bool known = false;

  template <class Describe = OwnFields>
  void list(std::string_view type, auto& items, const Describe& describe = {}) {
    if (is(type)) describe(line, items.emplace_back());
  }

  void numbered(std::string_view type, auto& items) {
    if (!is(type)) return;
    if (line.get<std::size_t>("id") != items.size())
      throw std::runtime_error(fmt::format("expected id {}", items.size()));
    fields(line, items.emplace_back());
  }

  void parts(std::string_view type, std::string_view key, auto& owners, auto part) {
    if (!is(type)) return;
    std::size_t id = 0;
    line.index(key, id, owners.size());
    fields(line, owners[id].*part = {});
  }

  bool is(std::string_view type) {
    if (type != own_type) return false;
    known = true;
    return true;
  }
};

// Gives the number of records that should follow.
std::size_t read_header(FieldReader& line, ProcessRecord& process) {
  if (!line.holds("type", "process")) throw std::runtime_error("this is not a flopstat profile");
  std::size_t promised = 0;
  header_fields(line, process, promised);
  process.command = without_secrets(process.command);
  return promised;
}

void read_record(FieldReader& line, Profile& profile) {
  LineReader reader{line};
  records(reader, profile);
  if (!reader.known) {
    throw std::runtime_error(
        fmt::format("unknown type '{}'; the file is damaged, or from a later flopstat", reader.own_type));
  }
}

}  // namespace

Profile read_profile(std::istream& input, const std::string& source, Extent extent) {
  Profile profile;
  std::optional<std::size_t> promised;
  std::size_t records = 0;
  std::size_t line_number = 1;
  JsonParser parser;
  try {
    for (std::string text; read_line(input, text, longest_line_mib); ++line_number) {
      if (text.find_first_not_of(" \t\r") == std::string::npos) continue;
      FieldReader line(parser.parse(text));
      if (promised) {
        read_record(line, profile);
        ++records;
        if (extent == Extent::process_and_devices && records > profile.devices.size()) return profile;
      } else {
        promised = read_header(line, profile.process);
      }
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}, line {}: {}", source, line_number, error.what()));
  }
  if (!promised) throw std::runtime_error(source + " is empty");
  if (records != *promised) {
    throw std::runtime_error(
        fmt::format("{} has {} records where its header says {}; it is cut short or damaged", source, records,
                    *promised));
  }
  return profile;
}

Profile read_profile(const std::filesystem::path& file, Extent extent) {
  // A pipe or a device may never open, or never end.
  if (std::error_code unreadable; std::filesystem::is_other(file, unreadable))
    throw std::runtime_error(file.string() + " is not a plain file");
  std::ifstream input(file);
  if (!input) throw std::system_error(errno, std::generic_category(), "cannot read " + file.string());
  return read_profile(input, file, extent);
}

}  // namespace flopstat
