// What a kernel's code holds, as opposed to what it executes. The reporters of `flopstat inspect` print this.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/enum_array.hpp"

namespace flopstat {

// The `x2` types have two lanes. A tensor instruction has the type of its inputs, unless only the run decides
// that.
// clang-format off
enum class Operand : std::uint8_t {
  fp64, fp32, fp32x2, fp16, fp16x2, bf16, bf16x2,
  tensor_fp64, tensor_tf32, tensor_fp16, tensor_bf16, tensor_fp8, tensor_fp4,
  tensor_int8, tensor_int4, tensor_int1, tensor_other,
  count_
};
// clang-format on
std::string_view name(Operand operand);
inline bool is_tensor(Operand operand) { return operand >= Operand::tensor_fp64; }

enum class Opcode : std::uint8_t { add, mul, fma, div, special, mma, count_ };
std::string_view name(Opcode opcode);

struct StaticCounts {
  EnumArray<Operand, EnumArray<Opcode, std::uint64_t>> instructions;
  std::uint64_t branches = 0;
  std::uint64_t unfollowed_calls = 0;  // to code that is not in these counts

  void merge(const StaticCounts& other);
  bool operator==(const StaticCounts&) const = default;
};

struct StaticKernel {
  std::string symbol;
  StaticCounts counts;
  std::string name;  // see `tidy`
};

enum class Language : std::uint8_t { sass, ptx };

struct CodeTarget {
  std::string architecture;  // "sm_90a"
  Language language;

  // The oldest architecture first.
  bool operator<(const CodeTarget& other) const;
};

using Inspection = std::map<CodeTarget, std::vector<StaticKernel>>;

// Each throws std::runtime_error if there are too many for memory.
void check_room_for_function(std::size_t functions);
void add_kernel(std::vector<StaticKernel>& kernels, StaticKernel kernel);

// Names the kernels, sorts them by name, and drops the copies that several source files made of one.
void tidy(Inspection& inspection);

// An instruction's name, cut at its dots: "fma.rn.f32" or "HMMA.16816.F32".
class Mnemonic {
 public:
  explicit Mnemonic(std::string_view text) : text_(text) {}
  [[nodiscard]] std::string_view base() const { return text_.substr(0, text_.find('.')); }
  [[nodiscard]] bool has(std::string_view modifier) const;

 private:
  std::string_view text_;
};

}  // namespace flopstat
