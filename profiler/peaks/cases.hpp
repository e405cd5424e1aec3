// Everything that `flopstat peak` measures and `flopstat validate` checks.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "common/gpu_monitor.hpp"
#include "peaks/peaks.hpp"
#include "workloads.hpp"

namespace flopstat {

enum class Section : std::uint8_t { vector, function, tensor, memory, transfer, latency, classic, count_ };
std::string_view name(Section section);

// Where a case runs.
struct Setup {
  kernels::Gpu gpu;
  std::vector<kernels::Gpu> together;  // all the GPUs being measured
  std::vector<kernels::Gpu> peers;     // the others, the next one first
  std::filesystem::path file;
  std::optional<GpuMonitor> monitor;
  std::size_t largest_array_bytes = std::size_t{8} << 30U;
};

// How the operations that flopstat counts in a case follow from its amount.
enum class Counting : std::uint8_t {
  not_checked,
  none,  // it has no floating-point operations
  exact,
  instructions,  // one for two operations, though the compiler may make it an FMA
  multiple,      // the compiler chooses how many FLOPs make one result
  library,       // a little more, on the vector or the tensor cores
};

struct Case {
  std::string name;
  Section section;
  std::string about;
  std::string unit;
  std::function<kernels::WorkloadPointer(const Setup&)> make;
  std::function<std::optional<double>(const Setup&, double clock_hz)> ceiling{};
  std::string datasheet{};
  Counting counting = Counting::not_checked;
  Precision precision = Precision::fp32;  // of those operations
  std::string stands_for{};  // the peak that reports take from it, or from the first before it that runs
  bool (*is_lower_bound)(const kernels::Gpu&, Precision) = nullptr;
  bool is_untried = false;  // on any GPU, so a low rate may be the kernel's fault
  bool spans_gpus = false;
};

using Cases = std::vector<const Case*>;

Cases peak_cases();
// The peak cases that run a kernel of ours, and the classic benchmarks.
Cases reference_cases();

// Those that a pattern names: by case, section or peak, with a shell's wildcards. With no pattern, all.
// Throws std::invalid_argument for a pattern that names none.
Cases select(const Cases& cases, std::span<const std::string> patterns);

}  // namespace flopstat
