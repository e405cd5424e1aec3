#pragma once

#include <map>
#include <set>
#include <tuple>

#include "analysis/attribution.hpp"
#include "analysis/findings/findings.hpp"
#include "analysis/job_time.hpp"
#include "analysis/processes.hpp"
#include "analysis/range_rows.hpp"
#include "analysis/report.hpp"

namespace flopstat {

// Merges a job's processes into its report. It keeps sums, and no process's records.
class ReportBuilder {
 public:
  // Whether rows tell launches apart by their library calls and compiled variants too.
  enum class Sizes : std::uint8_t { with_calls, geometry_only };

  // The job must outlive it.
  ReportBuilder(const Job& job, Grouping grouping, Sizes sizes = Sizes::with_calls);

  void add(const Process& process);
  // `damage` has a line for each file that could not be read.
  Report finish(std::span<const std::string> damage = {}) &&;

 private:
  // Symbol, size, range, call and variant.
  using RowKey =
      std::tuple<std::string, std::optional<Geometry>, std::string, std::optional<CallShape>, std::string>;

  ReportedDevice add_device(const DeviceRecord& record);
  [[nodiscard]] RowKey key_of(const WorkRecord& work, const KernelRecord& kernel,
                              const std::string& variant) const;
  // Returns the sums of each device.
  std::vector<Figures> add_work(const Process& process, std::span<const ReportedDevice> devices);
  void note_selection();
  void add_kernel_rows();
  void add_rank_rows();
  void add_range_rows();
  void add_stack_rows();
  void add_history();

  Report report_;
  std::map<std::string_view, const DevicePeaks*> peaks_by_uuid_;
  std::set<std::string> uuids_;
  std::set<std::string> jobs_;
  std::set<std::string> notes_;
  std::map<RowKey, Figures> rows_;
  std::map<std::int64_t, Figures> by_rank_;
  std::optional<Figures> without_rank_;
  std::optional<std::int64_t> expected_ranks_;
  std::map<std::pair<std::string, std::string>, std::uint64_t> failures_;  // by symbol and error
  JobClock clock_;
  GpuUseMeter use_;
  GivenFlopsTable given_;
  Selected selected_;
  std::uint64_t unselected_ = 0;  // launches
  SteadyMeter steady_;
  FindingsMeter findings_;
  RangeMeter ranges_;
  AttributionMeter attribution_;
  SourceMeter source_;
  Sizes sizes_;
};

Report make_report(const Job& job, Grouping grouping);

}  // namespace flopstat
