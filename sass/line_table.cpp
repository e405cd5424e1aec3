#include "sass/line_table.hpp"

#include <algorithm>
#include <map>
#include <string>

#include "sass/instruction.hpp"
#include "sass/relocations.hpp"

namespace flopstat::sass {
namespace {

// DWARF's opcodes, and NVIDIA's one for inlined code.
enum Standard : std::uint8_t {
  extended = 0,
  copy = 1,
  advance_pc = 2,
  advance_line = 3,
  set_file = 4,
  const_add_pc = 8,
  fixed_advance_pc = 9,
};
enum Extended : std::uint8_t { end_sequence = 1, set_address = 2, inlined_call = 0x90 };

class Cursor {
 public:
  Cursor(Bytes bytes, std::size_t at) : bytes_(bytes), at_(at) {}

  [[nodiscard]] std::size_t at() const { return at_; }

  Bytes take(std::size_t size) {
    const Bytes taken = slice(bytes_, at_, size);
    at_ += size;
    return taken;
  }
  template <class T = std::uint8_t>
  T next() {
    return read<T>(take(sizeof(T)));
  }
  // LEB128. A negative number wraps around.
  std::uint64_t number(bool is_signed = false) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
      const std::uint64_t byte = next();
      value |= (byte & 0x7fU) << shift;
      if (byte >= 0x80) continue;
      return is_signed && byte >= 0x40 ? value | UINT64_MAX << (shift + 7) : value;
    }
    throw std::out_of_range("a number in the line table is too long");
  }
  std::string text() {
    constexpr std::size_t longest_path = 4096;
    std::string text;
    for (char c = next<char>(); c != '\0'; c = next<char>()) {
      if (text.size() == longest_path) throw std::out_of_range("a path in the line table is too long");
      text += c;
    }
    return text;
  }

 private:
  Bytes bytes_;
  std::size_t at_;
};

// The header of one source file's programs. Linking puts several after each other.
struct Unit {
  struct File {
    SourceFile file;
    std::uint64_t folder;
  };

  std::size_t end = 0;
  std::uint8_t address_step = 0;
  std::int8_t line_base = 0;
  std::uint8_t line_range = 0;
  Bytes operand_counts;  // of the standard opcodes
  std::vector<std::string> folders{""};
  std::vector<File> files;
  std::map<std::uint64_t, std::size_t> places;  // of the files that are in the table
};

Unit read_unit(Bytes section, std::size_t start) {
  Cursor cursor(section, start);
  Unit unit;
  unit.end = start + sizeof(std::uint32_t) + cursor.next<std::uint32_t>();
  const auto version = cursor.next<std::uint16_t>();
  if (version != 2 && version != 3) throw std::out_of_range("the line table has an unknown version");
  cursor.next<std::uint32_t>();  // the header's length
  unit.address_step = cursor.next();
  cursor.next();  // whether rows begin statements
  unit.line_base = cursor.next<std::int8_t>();
  unit.line_range = cursor.next();
  if (unit.line_range == 0) throw std::out_of_range("the line table has no range of lines");
  unit.operand_counts = cursor.take(cursor.next() - std::size_t{1});
  for (std::string folder = cursor.text(); !folder.empty(); folder = cursor.text())
    unit.folders.push_back(folder + '/');
  for (std::string name = cursor.text(); !name.empty(); name = cursor.text()) {
    const std::uint64_t folder = cursor.number();
    unit.files.push_back({{.path = name, .modified = cursor.number(), .bytes = cursor.number()}, folder});
  }
  if (cursor.at() > unit.end) throw std::out_of_range("the line table's header is too long");
  return unit;
}

// The addresses in that section of code which the line programs set, by where each is in .debug_line.
using Addresses = std::map<std::size_t, std::uint64_t>;

Addresses addresses_in(const ElfFile& module, std::size_t text, const Section& programs) {
  Addresses addresses;
  for (const Relocation& relocation : relocations_of(module, module.index_of(programs))) {
    const Elf64_Sym& symbol = module.symbols.at(relocation.symbol).entry;
    if (symbol.st_shndx != text) continue;
    addresses[relocation.offset] = symbol.st_value + relocation.addend_in(programs.contents);
  }
  return addresses;
}

// Runs the program for one stretch of code.
class Sequence {
 public:
  Sequence(Unit& unit, const Addresses& addresses, LineTable& table)
      : unit_(unit), addresses_(addresses), table_(table), first_row_(table.rows.size()) {}

  void run(Cursor& cursor) {
    while (!has_ended_) {
      const std::uint8_t opcode = cursor.next();
      if (opcode == extended) {
        run_extended(cursor);
      } else if (opcode <= unit_.operand_counts.size()) {
        run_standard(opcode, cursor);
      } else {
        const std::size_t both = opcode - unit_.operand_counts.size() - 1;
        advance(both / unit_.line_range);
        line_ += static_cast<std::uint64_t>(unit_.line_base) + (both % unit_.line_range);
        add_row();
      }
    }
  }

 private:
  void run_standard(std::uint8_t opcode, Cursor& cursor) {
    switch (opcode) {
      case copy:
        add_row();
        break;
      case advance_pc:
        advance(cursor.number());
        break;
      case advance_line:
        line_ += cursor.number(true);
        break;
      case set_file:
        file_ = cursor.number();
        break;
      case const_add_pc:
        advance((UINT8_MAX - unit_.operand_counts.size() - 1) / unit_.line_range);
        break;
      case fixed_advance_pc:
        address_ += cursor.next<std::uint16_t>();
        break;
      default:
        for (auto left = read<std::uint8_t>(unit_.operand_counts, opcode - 1U); left > 0; --left)
          cursor.number();
    }
  }

  void run_extended(Cursor& cursor) {
    const std::uint64_t size = cursor.number();
    const std::size_t operand_place = cursor.at() + 1;
    Cursor operation(cursor.take(size), 0);
    const std::uint8_t opcode = operation.next();
    if (opcode == set_address) address_ = addresses_.at(operand_place);
    if (opcode == inlined_call) caller_ = operation.number();
    has_ended_ = opcode == end_sequence;
    if (has_ended_) end_row();
  }

  void advance(std::uint64_t steps) { address_ += steps * unit_.address_step; }

  // The latest row reaches up to the present address.
  void end_row() {
    const std::uint64_t end = std::min<std::uint64_t>(address_ / sizeof(Instruction), table_.row_of.size());
    if (table_.rows.size() > first_row_) {
      if (end < covered_) throw std::out_of_range("the line table goes backwards");
      for (; covered_ < end; ++covered_) {
        std::size_t& row = table_.row_of[covered_];
        if (row != LineTable::none) throw std::out_of_range("the line table covers some code twice");
        row = table_.rows.size() - 1;
      }
    }
    covered_ = end;
  }

  void add_row() {
    end_row();
    if (caller_ > table_.rows.size() - first_row_ || line_ > UINT32_MAX)
      throw std::out_of_range("a row of the line table is absurd");
    table_.rows.push_back({place_of_file(), static_cast<std::uint32_t>(line_),
                           caller_ == 0 ? LineTable::none : first_row_ + caller_ - 1});
  }

  std::size_t place_of_file() {
    const auto [place, is_new] = unit_.places.try_emplace(file_, table_.files.size());
    if (is_new) {
      const Unit::File& listed = unit_.files.at(file_ - 1);
      std::string& path = table_.files.emplace_back(listed.file).path;
      if (!path.starts_with('/')) path.insert(0, unit_.folders.at(listed.folder));
    }
    return place->second;
  }

  Unit& unit_;
  const Addresses& addresses_;
  LineTable& table_;
  std::size_t first_row_;
  std::uint64_t address_ = 0;
  std::uint64_t file_ = 1;
  std::uint64_t line_ = 1;
  std::uint64_t caller_ = 0;  // counted from 1 among this sequence's rows
  std::uint64_t covered_ = 0;
  bool has_ended_ = false;
};

// The compiler's own functions, such as a division's slow path, follow the kernel and have no rows. The table
// lets the kernel's closing brace run on over them.
void drop_compilers_functions(const ElfFile& module, std::size_t text, std::span<std::size_t> row_of) {
  std::vector<std::size_t> starts = {row_of.size()};
  for (const Symbol& symbol : module.symbols) {
    if (symbol.is_function() && symbol.entry.st_shndx == text)
      starts.push_back(std::min<std::size_t>(symbol.entry.st_value / sizeof(Instruction), row_of.size()));
  }
  std::ranges::sort(starts);
  for (std::size_t index = starts.size() - 1; index-- > 0;) {
    for (std::size_t at = starts[index];
         starts[index] > 0 && at < starts[index + 1] && row_of[at] == row_of[starts[index] - 1]; ++at)
      row_of[at] = LineTable::none;
  }
}

}  // namespace

LineTable LineTable::read_from(const ElfFile& module, std::size_t text) {
  const Section* section = module.find(".debug_line");
  if (section == nullptr) return {};
  const Bytes programs = section->contents;
  const Addresses addresses = addresses_in(module, text, *section);

  LineTable table;
  table.row_of.assign(module.sections.at(text).contents.size() / sizeof(Instruction), none);
  // A module can have thousands of kernels, so only this one's sequences are run. Each begins by setting its
  // address.
  constexpr std::size_t before_an_address = 3;
  Unit unit;
  for (auto next = addresses.begin(); next != addresses.end();) {
    if (next->first >= unit.end) {
      std::size_t start = unit.end;
      const auto after = [&] { return start + sizeof(std::uint32_t) + read<std::uint32_t>(programs, start); };
      while (after() <= next->first) start = after();
      unit = read_unit(programs, start);
    }
    Cursor cursor(slice(programs, 0, unit.end), next->first - before_an_address);
    if (read<std::uint8_t>(programs, next->first - 1) != set_address)
      throw std::out_of_range("a line program begins in an unknown way");
    Sequence(unit, addresses, table).run(cursor);
    next = addresses.upper_bound(std::max(cursor.at(), next->first));
  }
  drop_compilers_functions(module, text, table.row_of);
  return table;
}

}  // namespace flopstat::sass
