#include "sass/elf_file.hpp"

#include <algorithm>
#include <string>

namespace flopstat::sass {
namespace {

struct AttributeHead {
  std::uint8_t format;
  std::uint8_t kind;
  std::uint16_t value;
};

std::string_view string_at(Bytes table, std::size_t offset) {
  const std::string_view rest =
      std::string_view(reinterpret_cast<const char*>(table.data()), table.size()).substr(offset);
  return rest.substr(0, rest.find('\0'));
}

std::uint32_t add_string(std::string& table, std::string_view text) {
  if (text.empty()) return 0;
  const auto offset = static_cast<std::uint32_t>(table.size());
  table.append(text).push_back('\0');
  return offset;
}

// Returns where they begin.
std::size_t append(std::vector<std::byte>& image, Bytes bytes, std::size_t alignment = 1) {
  constexpr std::size_t widest = 4096;
  if (alignment > widest) throw std::out_of_range("a section's alignment is absurd");
  alignment = std::max<std::size_t>(alignment, 1);
  const std::size_t offset = (image.size() + alignment - 1) / alignment * alignment;
  image.resize(offset + bytes.size());
  std::ranges::copy(bytes, image.begin() + static_cast<std::ptrdiff_t>(offset));
  return offset;
}

Elf64_Phdr segment_of(const Elf64_Shdr& section) {
  const std::uint32_t flags = PF_R | ((section.sh_flags & SHF_WRITE) != 0 ? PF_W : 0) |
                              ((section.sh_flags & SHF_EXECINSTR) != 0 ? PF_X : 0);
  return {
      PT_LOAD,         flags, section.sh_offset, 0, 0, section.sh_type == SHT_NOBITS ? 0 : section.sh_size,
      section.sh_size, 8};
}

}  // namespace

Bytes slice(Bytes bytes, std::size_t offset, std::size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) throw std::out_of_range("truncated cubin");
  return bytes.subspan(offset, size);
}

ElfFile ElfFile::read_from(Bytes image) {
  ElfFile file{.header = read<Elf64_Ehdr>(image), .image = image};
  if (std::memcmp(image.data(), ELFMAG, SELFMAG) != 0) throw std::out_of_range("not an ELF file");
  const auto headers =
      read_all<Elf64_Shdr>(slice(image, file.header.e_shoff, file.header.e_shnum * sizeof(Elf64_Shdr)));
  const auto contents = [&](const Elf64_Shdr& of) { return slice(image, of.sh_offset, of.sh_size); };
  const Bytes names = contents(headers.at(file.header.e_shstrndx));
  // Sections and names may share bytes. Without a limit, copying them could take the square of the file's
  // size.
  std::size_t allowance = 8 * image.size();
  const auto charged = [&](auto part) {
    if (part.size() > allowance) throw std::out_of_range("a cubin's parts overlap too much");
    allowance -= part.size();
    return part;
  };
  for (const Elf64_Shdr& header : headers) {
    // Before linking, variables and shared memory have types of NVIDIA's own.
    const bool is_empty =
        header.sh_type == SHT_NOBITS || (header.sh_type >= SHT_LOPROC && (header.sh_flags & SHF_WRITE) != 0);
    file.sections.push_back(
        {charged(string_at(names, header.sh_name)), header, is_empty ? Bytes() : charged(contents(header))});
    if (header.sh_type != SHT_SYMTAB || !file.symbols.empty()) continue;
    const Bytes strings = contents(headers.at(header.sh_link));
    for (const Elf64_Sym& entry : read_all<Elf64_Sym>(contents(header)))
      file.symbols.push_back({charged(string_at(strings, entry.st_name)), entry});
  }
  return file;
}

void ElfFile::move_to(Bytes copy) {
  const auto moved = [&]<class View>(View view) {
    if (view.empty()) return View();
    const std::ptrdiff_t offset = reinterpret_cast<const std::byte*>(view.data()) - image.data();
    return View(reinterpret_cast<decltype(view.data())>(copy.data() + offset), view.size());
  };
  for (Section& section : sections) section = {moved(section.name), section.header, moved(section.contents)};
  for (Symbol& symbol : symbols) symbol.name = moved(symbol.name);
  image = copy;
}

std::vector<std::byte> ElfFile::write() const {
  std::string section_names(1, '\0');
  std::string symbol_names(1, '\0');
  std::vector<Elf64_Shdr> headers;
  std::vector<Elf64_Sym> entries;
  for (const Section& section : sections)
    headers.emplace_back(section.header).sh_name = add_string(section_names, section.name);
  for (const Symbol& symbol : symbols)
    entries.emplace_back(symbol.entry).st_name = add_string(symbol_names, symbol.name);

  std::vector<std::byte> written(sizeof header);
  std::vector<Elf64_Phdr> segments(2);
  for (std::size_t index = 1; index < headers.size(); ++index) {
    Elf64_Shdr& placed = headers[index];
    Bytes contents = sections[index].contents;
    if (placed.sh_type == SHT_SYMTAB) contents = std::as_bytes(std::span(entries));
    if (placed.sh_type == SHT_STRTAB)
      contents = std::as_bytes(std::span(index == header.e_shstrndx ? section_names : symbol_names));
    placed.sh_offset = append(written, contents, placed.sh_addralign);
    if (placed.sh_type != SHT_NOBITS) placed.sh_size = contents.size();
    if ((placed.sh_flags & SHF_ALLOC) != 0) segments.push_back(segment_of(placed));
  }

  Elf64_Ehdr head = header;
  head.e_shnum = static_cast<std::uint16_t>(headers.size());
  head.e_shoff = append(written, std::as_bytes(std::span(headers)), alignof(Elf64_Shdr));
  head.e_phnum = static_cast<std::uint16_t>(segments.size());
  head.e_phentsize = sizeof(Elf64_Phdr);
  head.e_phoff = written.size();
  const std::size_t table_bytes = std::span(segments).size_bytes();
  segments[0] = segments[1] = {PT_LOAD, PF_R, head.e_phoff, 0, 0, table_bytes, table_bytes, 8};
  segments[0].p_type = PT_PHDR;
  append(written, std::as_bytes(std::span(segments)));
  std::memcpy(written.data(), &head, sizeof head);
  return written;
}

unsigned ElfFile::architecture() const {
  constexpr unsigned moved_in_abi = 8;
  return (header.e_ident[EI_ABIVERSION] >= moved_in_abi ? header.e_flags >> 8U : header.e_flags) & 0xffU;
}

const Section* ElfFile::find(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, &Section::name);
  return found == sections.end() ? nullptr : &*found;
}

const Section& ElfFile::named(std::string_view name) const {
  const Section* section = find(name);
  if (section == nullptr) throw std::out_of_range("a section is missing");
  return *section;
}

std::vector<Attribute> read_attributes(Bytes section) {
  std::vector<Attribute> attributes;
  for (std::size_t at = 0; at < section.size(); at += sizeof(AttributeHead)) {
    const auto head = read<AttributeHead>(section, at);
    Attribute& attribute = attributes.emplace_back(Attribute{head.format, head.kind, head.value, {}});
    if (head.format != Attribute::sized_format) continue;
    attribute.words = read_all<std::uint32_t>(slice(section, at + sizeof head, head.value));
    at += head.value;
  }
  return attributes;
}

std::vector<std::byte> write_attributes(std::span<const Attribute> attributes) {
  std::vector<std::byte> section;
  for (const Attribute& attribute : attributes) {
    const Bytes words = std::as_bytes(std::span(attribute.words));
    if (words.size() > UINT16_MAX) throw std::out_of_range("an attribute is too long");
    const bool sized = attribute.format == Attribute::sized_format;
    const AttributeHead head{attribute.format, attribute.kind,
                             sized ? static_cast<std::uint16_t>(words.size()) : attribute.value};
    append(section, std::as_bytes(std::span(&head, 1)));
    append(section, words);
  }
  return section;
}

}  // namespace flopstat::sass
