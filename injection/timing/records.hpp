// What CUPTI's activity records say.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "common/profile.hpp"
#include "cuda/api.hpp"

namespace flopstat {

struct KernelRun {
  std::uint32_t correlation;
  int device;
  std::uint32_t stream;  // in a graph, each parallel branch has its own
  bool in_graph;
  std::uint32_t node;  // see node_number
  const char* symbol;
  Geometry geometry;
  double start;                   // seconds since the tracer started
  std::optional<double> seconds;  // absent if the record's times are missing or absurd
  double delivered;
};

struct Copy {
  int device;
  Route route;
  double bytes;
  std::optional<double> seconds;  // as a kernel's
  std::uint32_t correlation;
  std::uint32_t stream;
  double start = 0;
};

// When records are read.
struct TraceTime {
  std::uint64_t origin;  // CUPTI's time when the tracer started
  double present;        // seconds since
};

struct Records {
  std::vector<KernelRun> runs;
  std::vector<Copy> copies;

  // Passes over other kinds of record.
  void add(const CUpti_Activity& record, TraceTime time);
  [[nodiscard]] bool empty() const { return runs.empty() && copies.empty(); }
};

// True for a kernel's or a copy's record whose times are missing or absurd.
bool lacks_times(const CUpti_Activity& record, TraceTime time);

// The original's name, if the record is of a probed copy.
std::optional<std::string_view> original_of(std::string_view symbol);

inline std::int64_t steady_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace flopstat
