// Figures of a whole run that follow from its report.
#pragma once

#include "analysis/report.hpp"

namespace flopstat {

// True if kernels may have run for much of the time that has none.
bool lacks_busy_time(const Report& report);
// Summed over the GPUs.
std::optional<double> idle_seconds(const Report& report);

// The hardware_limits of all the GPUs together.
Operations joint_limits(const Report& report);
// False if the job's counts are more than its GPUs can do in its time. Each process's are possible alone, so
// it takes several that share a GPU, and nothing says whose are wrong.
bool has_possible_rate(const Report& report, Precision precision);
// Of the GPUs, if the profile has all the work that used it.
std::optional<double> joules_of_the_work(const Report& report);

// While busy. Nothing unless the GPUs are of one model, whose figure is known.
std::optional<double> percent_of_datasheet(const Report& report, Precision precision);

// Model FLOPs utilisation: the model's count over the whole run, against the peaks of all the GPUs.
struct Utilisation {
  Precision precision;
  double percent;
  std::optional<double> percent_of_datasheet;
  std::optional<double> executed_percent;  // the same figure, from the FLOPs that were counted
  bool against_ceiling;
  bool from_calls;      // and from the counts of other kernels, in place of --model-flops
  bool is_lower_bound;  // some of those were not counted
};
// Nothing without --model-flops or library calls, or if the precision, a peak or the run's length is unknown.
std::optional<Utilisation> model_utilisation(const Report& report);

// The same for the steady state, as a share of the datasheet's figure where that is known.
struct StepUtilisation {
  double fraction;
  std::string_view peak;  // "datasheet", "measured" or "ceiling"
  bool is_lower_bound;
};
std::optional<StepUtilisation> step_utilisation(const Report& report);
std::optional<double> idle_fraction_of_a_step(const Report& report);
// The range's or the kernel's name.
std::string step_marker(const StepsRecord& steps);

// The least share of the main precision's FLOPs that is known: the other kernels could have run at its peak.
std::optional<double> counted_flop_fraction(const Report& report);
// The verdict on all the kernels together, if memory says more about them than arithmetic does.
std::optional<Verdict> memory_verdict(const Report& report);

void sort_by_time_to_win(std::vector<Row>& rows);

}  // namespace flopstat
