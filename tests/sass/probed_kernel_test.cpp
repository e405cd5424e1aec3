// What a copy's cubin holds besides its code.
#include "sass/probed_kernel.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "sass/code_survey.hpp"
#include "sass/function_info.hpp"
#include "tests/sass/cubin_file.hpp"
#include "tests/sass/made_up_code.hpp"

namespace flopstat::sass {
namespace {

using Names = std::vector<std::string>;

Bytes contents(const ElfFile& file, const std::string& name) {
  const Section* section = file.find(name);
  if (section == nullptr) throw std::out_of_range("no section " + name);
  return section->contents;
}

struct Copy : testing::Test {
  void probe(const std::string& kernel) {
    probed = make_probed_kernel(module, kernel, made_up_address);
    copy = ElfFile::read_from(probed.cubin);
    name = kernel + std::string(probed_suffix);
    info = FunctionInfo::read_from(contents(copy, ".nv.info." + name), sm_90());
  }

  const std::vector<std::byte> image = read_file(CORPUS "/control.90a.cubin");
  const ElfFile module = ElfFile::read_from(image);
  ProbedKernel probed;
  ElfFile copy;
  std::string name;
  FunctionInfo info;
};

TEST_F(Copy, HasOneKernelWhoseSymbolCoversItsCode) {
  probe("calls_in_a_loop");
  ASSERT_EQ(std::ranges::count_if(copy.symbols, &Symbol::is_kernel), 1);
  const Symbol& kernel = *std::ranges::find_if(copy.symbols, &Symbol::is_kernel);
  const Section& text = copy.sections.at(kernel.entry.st_shndx);
  EXPECT_EQ(kernel.name, name);
  EXPECT_EQ(text.name, ".text." + name);
  EXPECT_EQ(kernel.entry.st_size, text.contents.size());
  EXPECT_EQ(copy.symbols.at(text.header.sh_info & 0xffffffU).name, name);
}

TEST_F(Copy, TakesAnAlignedPointerAfterTheArguments) {
  probe("odd_arguments");
  EXPECT_EQ(probed.argument_offsets, (std::vector<std::size_t>{0, 8, 16}));
  EXPECT_EQ(probed.argument_bytes, 18);
  EXPECT_EQ(info.argument_offsets, (std::vector<std::size_t>{0, 8, 16, 24}));
  EXPECT_EQ(info.argument_bytes, 32);
  EXPECT_EQ(contents(copy, ".nv.constant0." + name).size(), sm_90().arguments_start + 32);
}

TEST_F(Copy, OfAKernelWithNoArgumentsHasOne) {
  probe("no_arguments");
  EXPECT_EQ(info.argument_offsets, std::vector<std::size_t>{0});
  const auto bank = std::ranges::find(info.attributes, Attribute::parameter_bank, &Attribute::kind);
  ASSERT_NE(bank, info.attributes.end());
  EXPECT_EQ(copy.symbols.at(bank->words.at(0)).name, ".nv.constant0." + name);
}

TEST_F(Copy, SharesTheOriginalsVariables) {
  probe("variables");
  EXPECT_EQ(probed.constants, Names{"in_a_bank"});
  EXPECT_EQ(std::ranges::count(read_all<std::uint64_t>(contents(copy, ".nv.constant4")), variable_address),
            1);
  EXPECT_EQ(std::ranges::count(copy.symbols, "in_memory", &Symbol::name), 0);
}

TEST_F(Copy, IsRefusedWithoutAVariablesAddress) {
  const AddressOf unknown = [](const std::string&) { return std::nullopt; };
  EXPECT_EQ(refusal_of([&] { make_probed_kernel(module, "variables", unknown); }),
            "may use a variable that the driver does not name");
}

TEST_F(Copy, KeepsWhatTheDriverFillsInForPrintf) {
  probe("prints");
  ASSERT_EQ(info.imports.size(), 1);
  EXPECT_EQ(copy.symbols.at(info.imports[0]).name, "vprintf");
  const auto filled_in = [](const ElfFile& file) {
    std::map<std::string_view, std::uint64_t> offsets;
    for (const Elf64_Rela& each : read_all<Elf64_Rela>(contents(file, ".rela.nv.constant4")))
      offsets[file.symbols.at(ELF64_R_SYM(each.r_info)).name] = each.r_offset;
    return offsets;
  };
  auto expected = filled_in(module);
  for (const char* other : {"in_memory", "malloc", "__assertfail"}) EXPECT_EQ(expected.erase(other), 1);
  EXPECT_EQ(filled_in(copy), expected);
}

TEST(LinkedCopy, HasOnlyTheCompilersVariablesThatItUses) {
  const std::vector<std::byte> image = read_file(CORPUS "/linked_90a.cubin");
  const ElfFile module = ElfFile::read_from(image);
  const std::vector<std::byte> cubin = make_probed_kernel(module, "divides", made_up_address).cubin;
  const auto tables = [](const ElfFile& file) {
    std::map<std::string_view, std::vector<std::uint64_t>> found;
    const Section& section = file.named(".nv.global.init");
    for (const Symbol& each : file.symbols) {
      if (each.entry.st_shndx != file.index_of(section) || each.entry.st_size == 0) continue;
      found[each.name] =
          read_all<std::uint64_t>(slice(section.contents, each.entry.st_value, each.entry.st_size));
      found[each.name].push_back(each.entry.st_value % 16);
    }
    return found;
  };
  auto expected = tables(module);
  std::erase_if(expected, [](const auto& each) { return !each.first.starts_with("__cudart_"); });
  EXPECT_EQ(expected.size(), 2);
  EXPECT_EQ(tables(ElfFile::read_from(cubin)), expected);
}

TEST(LinkedCopy, IsSteeredByWhatACalleeReturns) {
  const std::vector<std::byte> image = read_file(CORPUS "/linked_90a.cubin");
  const ElfFile module = ElfFile::read_from(image);
  EXPECT_TRUE(make_probed_kernel(module, "loops_on_a_result", made_up_address).is_steered_by_memory);
  EXPECT_FALSE(make_probed_kernel(module, "only_it_counts", made_up_address).is_steered_by_memory);
}

// PyTorch's reductions assert, and would be probed in every launch of a graph.
TEST(Survey, TakesNoResultFromAnAssertion) {
  constexpr std::uint64_t by_register = 0x7200;
  constexpr std::uint64_t by_address = 0x7800;
  constexpr Instruction compares_r4{0x0400'7200 | isetp, 0};
  const auto is_steered = [&](std::uint64_t form) {
    return survey(std::array{Instruction{form | call_abs, 0}, compares_r4}, sm_90()).is_steered_by_memory;
  };
  EXPECT_FALSE(is_steered(by_register));
  EXPECT_TRUE(is_steered(by_address));
}

TEST(KernelAttributes, ThoseOfLaterCompilersAreKeptAndUnknownOnesRefused) {
  // LANGUAGE, NVSAL_SW_WAR and PREEXIT_USED, as CUDA 13.5 writes them.
  std::vector<Attribute> attributes = {
      {.kind = 0x66, .words = {1}}, {Attribute::short_format, 0x6b, 1, {}}, {2, 0x6d, 0, {}}};
  const std::vector<std::byte> section = write_attributes(attributes);
  FunctionInfo info = FunctionInfo::read_from(section, sm_90());
  info.add_pointer_argument(0);
  const std::vector<std::byte> copied = info.for_copy({});
  ASSERT_GT(copied.size(), section.size());
  EXPECT_TRUE(std::ranges::equal(section, std::span(copied).first(section.size())));
  attributes.push_back({.kind = 0x7f});
  EXPECT_EQ(refusal_of([&] { FunctionInfo::read_from(write_attributes(attributes), sm_90()); }),
            "has the unknown attribute 127");
}

TEST_F(Copy, RenamesOnlyTheKernelsSections) {
  probe("constant4");
  EXPECT_NE(copy.find(".rela.nv.constant4"), nullptr);
}

TEST_F(Copy, KeepsItsSharedMemory) {
  probe("shares_memory");
  const Section* original = module.find(".nv.shared.shares_memory");
  const Section* shared = copy.find(".nv.shared." + name);
  ASSERT_TRUE(original != nullptr && shared != nullptr);
  EXPECT_EQ(shared->header.sh_size, original->header.sh_size);
  EXPECT_EQ(copy.sections.at(shared->header.sh_info).name, ".text." + name);
}

}  // namespace
}  // namespace flopstat::sass
