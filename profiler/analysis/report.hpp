// The one model that every reporter prints.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/coverage.hpp"
#include "analysis/findings/finding.hpp"
#include "analysis/gpu_use.hpp"
#include "analysis/history.hpp"
#include "analysis/job.hpp"
#include "analysis/ranks.hpp"
#include "analysis/source_rows.hpp"
#include "analysis/steady.hpp"
#include "analysis/sweeps.hpp"
#include "analysis/work_figures.hpp"

namespace flopstat {

enum class Grouping : std::uint8_t { kernel, size, rank, range, op, module, line, source };

// Its rows each sum many kernels, and show the part that is known.
inline bool sums_kernels(Grouping grouping) {
  return grouping == Grouping::rank || grouping == Grouping::op || grouping == Grouping::module ||
         grouping == Grouping::line;
}

struct Row {
  std::string name;
  std::string symbol;
  std::optional<Geometry> geometry;  // with Grouping::size, except for rare sizes folded together
  Figures figures;
  std::optional<std::int64_t> rank;  // with Grouping::rank
  std::string range;  // with Grouping::range: the open NVTX ranges, outermost first; empty for none
  std::optional<CallShape> call;     // with Grouping::size, for launches in a library call
  std::string variant;               // which ends its name: see variant_labels
  std::optional<FrameRecord> frame;  // with Grouping::line
};

// A step down from the whole program to a kernel. Its figures include its children's.
struct TreeNode {
  std::string name;
  Figures figures;
  std::vector<TreeNode> children;  // longest first
};

// Its `figures` are of the launches that are in no range inside it.
struct RangeRow : Row {
  Figures inclusive;
  // The host's, summed over the processes.
  std::optional<std::uint64_t> entries;
  std::optional<double> wall_seconds;
  std::optional<double> idle_seconds;
};

struct ReportedDevice {
  std::string name;
  std::string uuid;
  Roofs roofs;
  std::optional<Roof> dram_roof;
  std::optional<Roof> l2_roof;
  int multiprocessors = 0;
  std::optional<Roof> dram_write_roof;
  std::optional<Roof> dram_copy_roof;  // bytes read plus bytes written
  double dram_ceiling = 0;
  Operations limits;     // see hardware_limits
  Roofs fp16_sum_roofs;  // where they are higher
};

struct Failure {
  std::string name;  // empty if unknown
  std::string error;
  std::uint64_t launches;
};

struct Report {
  std::string folder;
  std::vector<std::string> command;
  Ending ending;
  Grouping grouping = Grouping::kernel;
  bool complete = true;
  // The longest time before its last write in which a process awaited records and had none, if that is long.
  std::optional<double> unrecorded_seconds;
  std::size_t processes = 0;
  std::string cupti;  // the first process's
  std::vector<ReportedDevice> devices;
  Coverage coverage;
  Figures totals;
  double busy_seconds = 0;  // see JobTime for these three
  double run_seconds = 0;
  double paused_seconds = 0;
  std::vector<double> counting_runs;  // see Job
  std::vector<Row> rows;              // by time, longest first
  std::vector<Row> kernel_rows;       // what `rows` would be, if they sum kernels
  std::vector<Row> module_rows;       // with any grouping; empty without modules
  std::vector<TreeNode> trees;        // by module and by caller, where those are known
  bool has_lines = false;
  std::vector<Row> rank_rows;        // in the order of the ranks, with any grouping; empty without ranks
  std::vector<RangeRow> range_rows;  // with Grouping::range: the sums of each range, longest first
  SourceView source;                 // with Grouping::source, whose `rows` are kernels
  std::optional<RankSummary> ranks;
  std::optional<Steady> steady;
  std::vector<Bottleneck> findings;  // the largest first
  std::vector<Sweep> sweeps;         // of the first process that has any
  std::vector<Track> tracks;
  Series history;  // the tracks, merged
  GpuUse use;
  std::optional<ModelFlops> model_flops;
  std::vector<Failure> failures;
  std::vector<std::string> notes;

  [[nodiscard]] const std::vector<Row>& kernels() const { return kernel_rows.empty() ? rows : kernel_rows; }
};

}  // namespace flopstat
