// With the real CUPTI's iterator, which needs no GPU, and records written as that CUPTI was seen to write
// them.
#include "timing/record_buffer.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <memory>

namespace flopstat {
namespace {

using Numbers = std::vector<std::uint32_t>;

constexpr std::uint32_t kernel = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
constexpr std::uint32_t incomplete = 1U << 31U;
constexpr TraceTime a_second_in{.origin = 0, .present = 1};

Numbers correlations(const Records& records) {
  Numbers numbers;
  for (const KernelRun& run : records.runs) numbers.push_back(run.correlation);
  return numbers;
}

class LentBuffer : public testing::Test {
 protected:
  void SetUp() override {
    api_.cuptiActivityGetNextRecord = cuptiActivityGetNextRecord;
    sizes_ = measure_records(api_);
    std::uint32_t first = kernel;
    CUpti_Activity* record = nullptr;
    if (cuptiActivityGetNextRecord(reinterpret_cast<std::uint8_t*>(&first), sizeof first, &record) ==
        CUPTI_ERROR_UNKNOWN) {
      GTEST_SKIP() << "this CUPTI's iterator needs a driver";
    }
    ASSERT_GE(sizes_[kernel], sizeof(CUpti_ActivityKernel9));
  }

  // The record with this index and correlation id, after `gap` bytes of other records.
  void write(std::uint32_t index, std::uint32_t head, std::uint64_t end = 2000, std::size_t gap = 0) {
    CUpti_ActivityKernel9 record{};
    record.correlationId = index;
    record.start = 1000;
    record.end = end;
    std::memcpy(&record, &head, sizeof head);
    std::memcpy(&buffer_.bytes()[gap + (index * sizes_[kernel])], &record, sizeof record);
  }
  [[nodiscard]] std::size_t size_of(std::uint32_t kind) const { return sizes_[kind]; }
  std::span<std::uint8_t> bytes() { return buffer_.bytes(); }
  void clear() { buffer_.clear(); }
  Numbers ended() { return correlations(buffer_.read_ended(sizes_, a_second_in)); }
  Numbers rest(std::size_t records) {
    return correlations(buffer_.read_rest(api_, records * sizes_[kernel], a_second_in));
  }

 private:
  Api api_;
  RecordSizes sizes_;
  RecordBuffer buffer_{1U << 20U};
};

TEST_F(LentBuffer, GivesEachRecordOnceAsItEnds) {
  for (const std::uint32_t index : {0U, 1U, 2U, 3U}) write(index, index < 2 ? kernel : kernel | incomplete);
  EXPECT_EQ(ended(), (Numbers{0, 1}));
  EXPECT_EQ(ended(), Numbers{});
  write(2, kernel);
  EXPECT_EQ(ended(), Numbers{2});
  write(3, kernel);
  EXPECT_EQ(rest(4), Numbers{3});
}

TEST_F(LentBuffer, StopsAtARecordWithoutTimes) {
  write(0, kernel, 0);
  write(1, kernel);
  EXPECT_EQ(ended(), Numbers{});
  EXPECT_EQ(rest(2), (Numbers{0, 1}));
}

TEST_F(LentBuffer, StepsOverAMemsetButNotOverAnUnknownKind) {
  write(0, CUPTI_ACTIVITY_KIND_MEMSET);
  const std::size_t gap = size_of(CUPTI_ACTIVITY_KIND_MEMSET);
  write(0, kernel, 2000, gap);
  write(1, CUPTI_ACTIVITY_KIND_MARKER, 2000, gap);
  write(2, kernel, 2000, gap);
  EXPECT_EQ(ended(), Numbers{0});
}

TEST_F(LentBuffer, IsReadToItsEndButNeverWhereItIsGone) {
  const std::size_t all = bytes().size() / size_of(kernel);
  for (std::uint32_t index = 0; index < all; ++index) write(index, kernel);
  const auto page_size = static_cast<std::size_t>(getpagesize());
  void* page = bytes().data();
  std::size_t space = bytes().size();
  ASSERT_EQ(mprotect(std::align(page_size, page_size, page, space), page_size, PROT_NONE), 0);
  const std::size_t before_the_gap = ended().size();
  ASSERT_EQ(mprotect(page, page_size, PROT_READ | PROT_WRITE), 0);
  EXPECT_LE(before_the_gap, page_size / size_of(kernel));
  EXPECT_EQ(before_the_gap + ended().size(), all);
}

TEST_F(LentBuffer, ForgetsItsRecordsBeforeItIsLentAgain) {
  write(0, kernel);
  EXPECT_EQ(ended(), Numbers{0});
  write(1, kernel);
  EXPECT_EQ(rest(2), Numbers{1});
  clear();
  write(0, kernel);
  EXPECT_EQ(ended(), Numbers{0});
}

}  // namespace
}  // namespace flopstat
