// What flopstat counts, and how counts become FLOPs. The names are the keys of profiles and reports.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

#include "common/enum_array.hpp"

namespace flopstat {

// clang-format off
enum class Counter : std::uint8_t {
  // Instructions executed by active threads. The `2` forms are Blackwell's packed FP32.
  fadd, fmul, ffma, dadd, dmul, dfma, hadd, hmul, hfma, fadd2, fmul2, ffma2,
  integer, special,
  // Values that atomics added. Only probes count them.
  atomic_fp64, atomic_fp32, atomic_fp16,
  // Operations of no known instruction: those that library calls asked for, or that probes summed together.
  asked_fp64, asked_fp32, asked_fp16,
  tensor_fp64, tensor_tf32, tensor_fp16, tensor_bf16, tensor_fp8, tensor_fp4,
  tensor_int8, tensor_int4, tensor_int1,
  dram_read, dram_write, l2_bytes,
  // These two steer the counting and are not stored.
  tensor_activity, nanoseconds,
  count_
};

enum class Precision : std::uint8_t {
  fp64, fp32, fp16,
  tensor_fp64, tensor_tf32, tensor_fp16, tensor_bf16, tensor_fp8, tensor_fp4,
  tensor_int8, tensor_int4, tensor_int1,
  count_
};
// clang-format on

// One bit for each precision.
using PrecisionSet = std::uint16_t;
template <class... Precisions>
constexpr PrecisionSet set_of(Precisions... each) {
  return static_cast<PrecisionSet>(((1U << static_cast<unsigned>(each)) | ...));
}
inline constexpr PrecisionSet any_precision = std::numeric_limits<PrecisionSet>::max();

// Counters that are read together.
enum class Group : std::uint8_t { vector, tensor, memory, count_ };

using Counts = EnumArray<Counter, double>;
using Operations = EnumArray<Precision, double>;

// The count of a counter that was not read, though its group was.
inline constexpr double unread = std::numeric_limits<double>::quiet_NaN();

// Instructions that are not FLOPs, and are read only on request.
inline constexpr std::array other_instructions = {Counter::integer, Counter::special};

std::string_view name(Counter counter);
std::string_view name(Precision precision);
std::string_view name(Group group);

std::optional<Group> group_of(Counter counter);
Group group_of(Precision precision);
bool is_integer(Precision precision);
bool is_vector_instruction(Counter counter);

// Add + multiply + 2 FMA, two lanes for packed types, tensor operations as counted.
Operations operations(const Counts& counts);

// The counter of that precision's operations, whatever instructions do them.
Counter counter_of(Precision precision);
// Counts that stand for that many operations, and for no instruction.
Counts counts_for(Precision precision, double operations);

// One figure for comparing launches: the group's operations, or its L2 bytes.
double amount(const Counts& counts, Group group);

// The counters of one group, with the others at 0.
Counts only(const Counts& counts, Group group);

Counts& operator+=(Counts& left, const Counts& right);
Counts operator*(Counts counts, double factor);
Counts operator/(Counts counts, double divisor);

}  // namespace flopstat
