// The settings that the flopstat command passes to the injection library through the environment.
#pragma once

#include <regex.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "common/chips.hpp"
#include "common/exact_plan.hpp"

namespace flopstat {

namespace variable {
inline constexpr const char* injection = "CUDA_INJECTION64_PATH";
inline constexpr const char* nvtx_injection = "NVTX_INJECTION64_PATH";
inline constexpr const char* output = "FLOPSTAT_OUTPUT";
inline constexpr const char* force = "FLOPSTAT_FORCE";
inline constexpr const char* count = "FLOPSTAT_COUNT";
inline constexpr const char* counters = "FLOPSTAT_COUNTERS";
inline constexpr const char* probes = "FLOPSTAT_PROBES";
inline constexpr const char* trace = "FLOPSTAT_TRACE";
inline constexpr const char* stacks = "FLOPSTAT_STACKS";
inline constexpr const char* instructions = "FLOPSTAT_INSTRUCTIONS";
inline constexpr const char* replay = "FLOPSTAT_REPLAY";
inline constexpr const char* budget = "FLOPSTAT_BUDGET";
inline constexpr const char* never_waits = "FLOPSTAT_NEVER_WAITS";
inline constexpr const char* log = "FLOPSTAT_LOG";
inline constexpr const char* cupti = "FLOPSTAT_CUPTI";
inline constexpr const char* cupti_path = "FLOPSTAT_CUPTI_PATH";
inline constexpr const char* kernel = "FLOPSTAT_KERNEL";
inline constexpr const char* skip_kernel = "FLOPSTAT_SKIP_KERNEL";
inline constexpr const char* range = "FLOPSTAT_RANGE";
inline constexpr const char* launch_skip = "FLOPSTAT_LAUNCH_SKIP";
inline constexpr const char* devices = "FLOPSTAT_DEVICES";
inline constexpr const char* from_start = "FLOPSTAT_PROFILE_FROM_START";
// Set by `flopstat run`, which has then claimed the folder and will print the report.
inline constexpr const char* job = "FLOPSTAT_JOB";
// Set by `flopstat run` to its own host. Processes on other hosts measure their GPUs' peaks themselves.
inline constexpr const char* host = "FLOPSTAT_HOST";
// Set by `flopstat run`: see folders_of_runs.
inline constexpr const char* runs = "FLOPSTAT_RUNS";
// Set by `flopstat run` to the key of a self-check that has passed, in case it could not be stored.
inline constexpr const char* probe_check = "FLOPSTAT_PROBE_CHECK";
// Set by `flopstat run --count exact` for its counting runs: the file that holds the ExactPlan.
inline constexpr const char* plan = "FLOPSTAT_PLAN";
}  // namespace variable

// The first word after `flopstat report`, when the library runs it as its process ends.
inline constexpr std::string_view as_rank = "--as-rank";                      // then a Roster's members
inline constexpr std::string_view as_remote_process = "--as-remote-process";  // then the folder

enum class CountMode : std::uint8_t { sample, exact, estimate, off };
enum class ReplayMode : std::uint8_t { automatic, always, never };

struct BudgetLimit {
  double seconds = 10;
  double share_of_run = 0.01;
  bool operator==(const BudgetLimit&) const = default;
};

// A POSIX extended regular expression. std::regex recurses on each character, and kernels' names are long.
class Pattern {
 public:
  explicit Pattern(std::string_view text);
  [[nodiscard]] bool is_in(const std::string& name) const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
  std::shared_ptr<regex_t> compiled_;
};

struct Filters {
  std::optional<Pattern> kernel;
  std::optional<Pattern> skip_kernel;
  std::optional<Pattern> range;
  std::uint64_t launch_skip = 0;
  std::set<int> devices;  // empty for all
  bool from_start = true;
};

struct Settings {
  CountMode count = CountMode::sample;
  bool counters = true;  // may be read
  bool probes = true;    // may be used, where their self-check has passed
  bool traces_all = false;
  bool stacks = true;
  // The Python API starts and stops it, and may have attached long after CUDA started.
  bool on_demand = false;
  Instructions instructions = Instructions::fp;
  ReplayMode replay = ReplayMode::automatic;
  BudgetLimit budget;
  std::optional<Pattern> never_waits;  // kernels that the user vouches for
  Filters filters;
  std::optional<ExactPlan> plan;  // with CountMode::exact, absent in the timing run

  [[nodiscard]] bool counts_kernels() const {
    return count == CountMode::sample || count == CountMode::exact;
  }
};

// Each throws std::invalid_argument with what it expected.
CountMode parse_count_mode(std::string_view text);
bool parse_counters(std::string_view text);
bool parse_probes(std::string_view text);
bool parse_trace(std::string_view text);  // true for all
Instructions parse_instructions(std::string_view text);
ReplayMode parse_replay_mode(std::string_view text);
BudgetLimit parse_budget(std::string_view text);
bool parse_on_off(std::string_view text);
std::optional<Pattern> parse_pattern(std::string_view text);
std::uint64_t parse_launches(std::string_view text);
std::set<int> parse_devices(std::string_view text);

// Empty when the variable is not set.
std::string_view environment(const char* variable);

}  // namespace flopstat
