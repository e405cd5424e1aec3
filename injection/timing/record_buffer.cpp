#include "timing/record_buffer.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace flopstat {
namespace {

using Word = RecordBuffer::Word;

// CUPTI's iterator shows how far it steps over a record.
std::size_t measure_record(const Api& api, CUpti_ActivityKind kind) {
  alignas(ACTIVITY_RECORD_ALIGNMENT) std::array<CUpti_ActivityKind, 256> kinds{};
  kinds.fill(kind);
  auto* const first = reinterpret_cast<std::uint8_t*>(kinds.data());
  auto* record = reinterpret_cast<CUpti_Activity*>(first);
  if (api.cuptiActivityGetNextRecord(first, sizeof kinds, &record) != CUPTI_SUCCESS) return 0;
  return static_cast<std::size_t>(reinterpret_cast<std::uint8_t*>(record) - first);
}

// A tool in the program can take over CUPTI's callbacks, and free the buffers that it is then given. This
// copy cannot fault.
std::span<const Word> copy_what_is_mapped(std::span<Word> source, std::span<Word> target) {
  const std::size_t bytes = std::min(source.size_bytes(), target.size_bytes());
  const iovec from{source.data(), bytes};
  const iovec to{target.data(), bytes};
  const ssize_t copied = std::max<ssize_t>(process_vm_readv(getpid(), &to, 1, &from, 1, 0), 0);
  return target.first(static_cast<std::size_t>(copied) / sizeof(Word));
}

// Returns the words that it has read, stopping at whatever is in doubt. Until a record is complete, its kind
// is none that CUPTI's iterator knows.
std::size_t add_ended(std::span<const Word> words, const RecordSizes& sizes, TraceTime time,
                      Records& records) {
  std::size_t read = 0;
  while (read < words.size()) {
    std::uint32_t kind = 0;
    std::memcpy(&kind, &words[read], sizeof kind);
    const std::size_t length = kind < sizes.size() ? sizes[kind] / sizeof(Word) : 0;
    if (length == 0 || read + length > words.size()) break;
    const auto& record = reinterpret_cast<const CUpti_Activity&>(words[read]);
    if (lacks_times(record, time)) break;
    records.add(record, time);
    read += length;
  }
  return read;
}

}  // namespace

RecordSizes measure_records(const Api& api) {
  RecordSizes sizes(CUPTI_ACTIVITY_KIND_COUNT);
  for (const CUpti_ActivityKind kind : {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET}) {
    sizes[kind] = measure_record(api, kind);
  }
  return sizes;
}

Records RecordBuffer::read_ended(const RecordSizes& sizes, TraceTime time) {
  Records records;
  std::array<Word, 1024> window{};
  while (const std::size_t more =
             add_ended(copy_what_is_mapped(std::span(words_).subspan(read_), window), sizes, time, records)) {
    read_ += more;
  }
  return records;
}

Records RecordBuffer::read_rest(const Api& api, std::size_t valid, TraceTime time) {
  Records records;
  records.runs.reserve(valid / sizeof(CUpti_ActivityKernel9));
  CUpti_Activity* record = nullptr;
  while (api.cuptiActivityGetNextRecord(bytes().data(), valid, &record) == CUPTI_SUCCESS) {
    if (reinterpret_cast<Word*>(record) >= words_.data() + read_) records.add(*record, time);
  }
  return records;
}

// All of it: CUPTI does not promise to leave alone what lies past the bytes in use.
void RecordBuffer::clear() {
  std::ranges::fill(words_, 0);
  read_ = 0;
}

}  // namespace flopstat
