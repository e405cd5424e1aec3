#include "common/counters.hpp"

#include <cmath>

namespace flopstat {
namespace {

struct CounterInfo {
  std::string_view name;
  std::optional<Group> group;
  std::optional<Precision> precision{};
  double operations_each = 0;
};

constexpr CounterInfo instruction(std::string_view name, Precision precision, double operations_each) {
  return {name, Group::vector, precision, operations_each};
}

constexpr EnumArray<Precision, std::string_view> precision_names{
    {"fp64", "fp32", "fp16", "tensor_fp64", "tensor_tf32", "tensor_fp16", "tensor_bf16", "tensor_fp8",
     "tensor_fp4", "tensor_int8", "tensor_int4", "tensor_int1"}};

constexpr CounterInfo tensor(Precision precision) {
  return {precision_names[precision], Group::tensor, precision, 1};
}

constexpr EnumArray<Counter, CounterInfo> counters{{
    instruction("fadd", Precision::fp32, 1),
    instruction("fmul", Precision::fp32, 1),
    instruction("ffma", Precision::fp32, 2),
    instruction("dadd", Precision::fp64, 1),
    instruction("dmul", Precision::fp64, 1),
    instruction("dfma", Precision::fp64, 2),
    instruction("hadd", Precision::fp16, 2),
    instruction("hmul", Precision::fp16, 2),
    instruction("hfma", Precision::fp16, 4),
    instruction("fadd2", Precision::fp32, 2),
    instruction("fmul2", Precision::fp32, 2),
    instruction("ffma2", Precision::fp32, 4),
    {"integer", Group::vector},
    {"special", Group::memory},  // a hardware counter, in the pass that reads bytes
    instruction("atomic_fp64", Precision::fp64, 1),
    instruction("atomic_fp32", Precision::fp32, 1),
    instruction("atomic_fp16", Precision::fp16, 1),
    {"asked_fp64", Group::vector, Precision::fp64, 1},
    {"asked_fp32", Group::vector, Precision::fp32, 1},
    {"asked_fp16", Group::vector, Precision::fp16, 1},
    tensor(Precision::tensor_fp64),
    tensor(Precision::tensor_tf32),
    tensor(Precision::tensor_fp16),
    tensor(Precision::tensor_bf16),
    tensor(Precision::tensor_fp8),
    tensor(Precision::tensor_fp4),
    tensor(Precision::tensor_int8),
    tensor(Precision::tensor_int4),
    tensor(Precision::tensor_int1),
    {"dram_read", Group::memory},
    {"dram_write", Group::memory},
    {"l2_bytes", Group::memory},
    {"tensor_activity", std::nullopt},
    {"nanoseconds", std::nullopt},
}};

}  // namespace

std::string_view name(Counter counter) { return counters[counter].name; }
std::string_view name(Precision precision) { return precision_names[precision]; }

std::string_view name(Group group) {
  constexpr EnumArray<Group, std::string_view> names{{"vector", "tensor", "memory"}};
  return names[group];
}

std::optional<Group> group_of(Counter counter) { return counters[counter].group; }
Group group_of(Precision precision) { return precision <= Precision::fp16 ? Group::vector : Group::tensor; }
bool is_integer(Precision precision) { return precision >= Precision::tensor_int8; }

bool is_vector_instruction(Counter counter) { return counter <= Counter::integer; }

Counter counter_of(Precision precision) {
  return static_cast<Counter>(static_cast<int>(Counter::asked_fp64) + static_cast<int>(precision));
}

Counts counts_for(Precision precision, double operations) {
  Counts counts;
  counts[counter_of(precision)] = operations;
  return counts;
}

Operations operations(const Counts& counts) {
  Operations result;
  for (const Counter counter : all_of<Counter>) {
    const CounterInfo& info = counters[counter];
    if (info.precision) result[*info.precision] += counts[counter] * info.operations_each;
  }
  return result;
}

double amount(const Counts& counts, Group group) {
  if (group == Group::memory) return std::isnan(counts[Counter::l2_bytes]) ? 0 : counts[Counter::l2_bytes];
  double sum = 0;
  for (const Counter counter : all_of<Counter>) {
    const CounterInfo& info = counters[counter];
    if (info.group == group && info.precision) sum += counts[counter] * info.operations_each;
  }
  return sum;
}

Counts only(const Counts& counts, Group group) {
  Counts result;
  for (const Counter counter : all_of<Counter>) {
    if (group_of(counter) == group) result[counter] = counts[counter];
  }
  return result;
}

Counts& operator+=(Counts& left, const Counts& right) {
  for (const Counter counter : all_of<Counter>) left[counter] += right[counter];
  return left;
}

Counts operator*(Counts counts, double factor) {
  for (double& value : counts.values) value *= factor;
  return counts;
}

Counts operator/(Counts counts, double divisor) {
  for (double& value : counts.values) value /= divisor;
  return counts;
}

}  // namespace flopstat
