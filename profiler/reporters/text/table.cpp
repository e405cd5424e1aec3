#include "reporters/text/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "reporters/words.hpp"

namespace flopstat {
namespace {
constexpr std::size_t gap = 2;
}

Table::Table(std::vector<Column> columns) : columns_(std::move(columns)), rows_(1) {
  for (const Column& column : columns_) rows_.front().push_back(column.heading);
}

void Table::add_row(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  rows_.push_back(std::move(cells));
}

void Table::remove_column(std::string_view heading) {
  const auto column = std::ranges::find(columns_, heading, &Column::heading) - columns_.begin();
  columns_.erase(columns_.begin() + column);
  for (std::vector<std::string>& row : rows_) row.erase(row.begin() + column);
}

void Table::set_last_column(const std::vector<std::string>& cells) {
  for (std::size_t row = 1; row < rows_.size(); ++row) rows_[row].back() = cells.at(row - 1);
}

std::size_t Table::width_of(std::size_t column) const {
  std::size_t width = 0;
  for (const auto& row : rows_) width = std::max(width, row[column].size());
  return width;
}

std::size_t Table::last_column_start() const {
  std::size_t start = 0;
  for (std::size_t column = 0; column + 1 < columns_.size(); ++column) start += width_of(column) + gap;
  return start;
}

std::size_t Table::last_column_room(std::size_t width) const {
  return width - std::min(width, last_column_start());
}

std::string Table::wrapped_text(std::size_t width) const {
  Table taller(columns_);
  for (std::size_t index = 1; index < rows_.size(); ++index) {
    std::vector<std::string> row = rows_[index];
    std::istringstream lines(wrapped(row.back(), last_column_room(width)));
    for (; std::getline(lines, row.back()); row.assign(row.size(), "")) taller.add_row(row);
  }
  return taller.text();
}

std::string Table::text() const {
  std::vector<std::string> lines(rows_.size());
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const std::size_t width = width_of(column);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const std::string& cell = rows_[row][column];
      lines[row] += columns_[column].align == Align::left ? fmt::format("{:<{}}", cell, width)
                                                          : fmt::format("{:>{}}", cell, width);
      lines[row].append(gap, ' ');
    }
  }
  std::string text;
  for (const std::string& line : lines) text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  return text;
}

}  // namespace flopstat
