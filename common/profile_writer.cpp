#include <functional>

#include "common/field_writer.hpp"
#include "common/profile.hpp"
#include "common/profile_schema.hpp"

namespace flopstat {
namespace {

FieldWriter new_line(std::string_view type) {
  FieldWriter line;
  line.field("type", type);
  return line;
}

struct LineWriter {
  std::string text;
  std::size_t count = 0;

  template <class Describe = OwnFields>
  void list(std::string_view type, const auto& items, const Describe& describe = {}) {
    for (const auto& item : items) {
      FieldWriter line = new_line(type);
      describe(line, item);
      text += line.text();
      ++count;
    }
  }

  // Each has an `id`, by which later records refer to it.
  void numbered(std::string_view type, const auto& items) { parts(type, "id", items, std::identity()); }

  // A line for one part of each owner, with the owner's id under `key`.
  void parts(std::string_view type, std::string_view key, const auto& owners, const auto& part) {
    std::size_t id = 0;
    list(type, owners, [&](FieldWriter& line, const auto& owner) {
      line.field(key, id++);
      fields(line, std::invoke(part, owner));
    });
  }
};

}  // namespace

std::string serialize(const Profile& profile) {
  LineWriter lines;
  records(lines, profile);
  FieldWriter header = new_line("process");
  header_fields(header, profile.process, lines.count);
  return header.text() + lines.text;
}

}  // namespace flopstat
