#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace flopstat {

// Columns as wide as their contents, two spaces apart.
class Table {
 public:
  enum class Align : std::uint8_t { left, right };
  struct Column {
    std::string heading;
    Align align = Align::right;
  };

  explicit Table(std::vector<Column> columns);

  // A row may stop short of the last columns.
  void add_row(std::vector<std::string> cells);
  void remove_column(std::string_view heading);
  // Fills the last column, which can be fitted to the room that the others leave.
  void set_last_column(const std::vector<std::string>& cells);
  [[nodiscard]] std::size_t last_column_room(std::size_t width) const;

  [[nodiscard]] std::string text() const;
  // With the last column going on in further lines, where it does not fit.
  [[nodiscard]] std::string wrapped_text(std::size_t width) const;

 private:
  [[nodiscard]] std::size_t last_column_start() const;
  [[nodiscard]] std::size_t width_of(std::size_t column) const;

  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;  // the headings first
};

}  // namespace flopstat
