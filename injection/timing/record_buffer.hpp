#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "timing/records.hpp"

namespace flopstat {

// The bytes that a record takes in the CUPTI that is loaded, by kind. 0 where that is not known.
using RecordSizes = std::vector<std::size_t>;
RecordSizes measure_records(const Api& api);

// Memory that is lent to CUPTI for its records. Each of them is read once.
class RecordBuffer {
 public:
  using Word = std::uint64_t;  // records are aligned to it

  explicit RecordBuffer(std::size_t size) : words_(size / sizeof(Word)) {}

  [[nodiscard]] std::span<std::uint8_t> bytes() {
    return {reinterpret_cast<std::uint8_t*>(words_.data()), words_.size() * sizeof(Word)};
  }

  // While CUPTI has it. It comes back only when all its kernels have ended, which can take any time, but
  // CUPTI completes its records in place, in order. Calls nothing of CUPTI's.
  Records read_ended(const RecordSizes& sizes, TraceTime time);
  // Once CUPTI has given it back, with `valid` bytes in use.
  Records read_rest(const Api& api, std::size_t valid, TraceTime time);
  // Before it is lent again.
  void clear();

 private:
  std::vector<Word> words_;  // zero beyond the last record
  std::size_t read_ = 0;     // words
};

}  // namespace flopstat
