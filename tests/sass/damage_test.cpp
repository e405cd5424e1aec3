// A damaged cubin is read or refused. The library reads every image that a program loads.
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <ctime>
#include <sstream>

#include "tests/sass/any_image.hpp"

namespace flopstat::sass {
namespace {

using Image = std::vector<std::byte>;

std::size_t below(std::size_t end) { return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, end)); }

// Small numbers are likely to name another section or symbol, and large ones to overflow.
void overwrite(Image& image, std::size_t begin, std::size_t size) {
  const std::size_t width = std::size_t{1} << below(4);
  if (size < width) return;
  const auto value = *rc::gen::oneOf(
      rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(0, 100)),
      rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>()),
      rc::gen::element<std::uint64_t>(0, UINT64_MAX, INT64_MAX, INT32_MAX, 4096, image.size()));
  std::memcpy(&image.at(begin + (below(size / width) * width)), &value, width);
}

class Damage : public testing::TestWithParam<const char*> {
 protected:
  // Returns how many of the damaged images fared worse than the whole one.
  template <class Change>
  int check(const Change& damage) {
    const Outcome whole = read_and_probe(image);
    int noticed = 0;
    const auto property = [&] {
      Image damaged = image;
      damage(damaged);
      const std::clock_t start = std::clock();
      const Outcome outcome = read_and_probe(damaged);
      RC_ASSERT(std::clock() - start < 2 * CLOCKS_PER_SEC);
      RC_ASSERT(outcome.largest_copy <= 8 * image.size());
      noticed += outcome.failures > whole.failures || outcome.copies < whole.copies ? 1 : 0;
    };
    const rc::detail::TestResult result = rc::detail::checkTestable(
        property, rc::detail::TestMetadata{}, rc::detail::TestParams{.seed = 90, .maxSuccess = trials});
    std::ostringstream message;
    rc::detail::printResultMessage(result, message);
    EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
    return noticed;
  }

  static constexpr int trials = 300;
  const Image image = read_file(std::string(CORPUS "/") + GetParam() + ".cubin");
  const ElfFile module = ElfFile::read_from(image);
};

TEST_P(Damage, Truncation) {
  const std::size_t needed = module.header.e_shoff + (module.sections.size() * sizeof(Elf64_Shdr));
  const auto cut = [&](Image& damaged) {
    damaged.resize(below(needed));
    damaged.shrink_to_fit();  // so that a sanitizer sees a read past the end
    RC_ASSERT_THROWS_AS(read_cubin(ElfFile::read_from(damaged)), std::out_of_range);
  };
  EXPECT_GT(check(cut), 0);
}

TEST_P(Damage, InTheHeaders) {
  const auto change = [&](Image& damaged) {
    if (below(4) == 0) overwrite(damaged, 0, sizeof(Elf64_Ehdr));
    for (std::size_t left = 1 + below(4); left > 0; --left)
      overwrite(damaged, module.header.e_shoff, module.sections.size() * sizeof(Elf64_Shdr));
  };
  EXPECT_GT(check(change), 0);
}

TEST_P(Damage, InTheSections) {
  const auto change = [&](Image& damaged) {
    for (std::size_t left = 1 + below(16); left > 0; --left) {
      const Section& section = module.sections[below(module.sections.size())];
      overwrite(damaged, section.header.sh_offset, section.contents.size());
    }
  };
  EXPECT_GT(check(change), 0);
}

INSTANTIATE_TEST_SUITE_P(Corpus, Damage,
                         testing::Values("control.90a", "crowded.90a", "unlinked", "control.75",
                                         "inlined_lines_90a", "linked_90a"));

// Each of these headers is valid alone.
TEST(OverlappingSections, AreNotCopiedOverAndOver) {
  Image image = read_file(CORPUS "/crowded.90a.cubin");
  auto header = read<Elf64_Ehdr>(image);
  auto sections = read_all<Elf64_Shdr>(slice(image, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  sections.insert(sections.end(), 500, {.sh_type = SHT_NOTE, .sh_size = image.size()});
  header.e_shoff = image.size();
  header.e_shnum = static_cast<std::uint16_t>(sections.size());
  std::memcpy(image.data(), &header, sizeof header);
  std::ranges::copy(std::as_bytes(std::span(sections)), std::back_inserter(image));
  EXPECT_THROW(make_probed_kernel(ElfFile::read_from(image), "thread_sums", made_up_address),
               std::out_of_range);
}

}  // namespace
}  // namespace flopstat::sass
