// The records of one process's profile. docs/internals/profile-format.md describes how they are stored.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/attribution.hpp"
#include "common/counter_sums.hpp"
#include "common/source_map.hpp"
#include "common/steps.hpp"

namespace flopstat {

inline constexpr int profile_format = 2;

// Why a launch group has no counts.
enum class SkipReason : std::uint8_t {
  too_rare,
  counting_off,
  no_counters,
  budget,
  communication,
  waits,
  launches_kernels,
  timed,
  too_long,
  gpu_busy,
  graph,
  graph_changed,
  legacy_launch,
  impossible,  // found by the analysis, and never stored
  // With --count exact.
  unmatched,
  unrepeatable,
  not_unrolled,
  // The rest say why a first launch was not replayed.
  replay_off,
  repeating,
  prints,
  many_streams,
  host_memory,
  shared_memory,
  large_memory,
  no_checkpoint,
  count_
};
std::string_view name(SkipReason skip_reason);

// What a kernel's half-precision instructions are. The counters also count constant loads and conversions.
enum class HalfCode : std::uint8_t { mixed, no_arithmetic, only_arithmetic, count_ };
std::string_view name(HalfCode half);

struct Geometry {
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::uint32_t shared_bytes = 0;     // dynamic
  std::uint32_t multiprocessors = 0;  // of a green context; 0 for the whole GPU
  auto operator<=>(const Geometry&) const = default;
};

// How many warp schedulers some launches could keep busy. A multiprocessor has four, and each needs a warp.
struct GridFill {
  static constexpr std::uint32_t a_multiprocessor = 4;

  std::uint32_t least = 0;
  std::uint32_t most = 0;

  static GridFill of(const Geometry& geometry);
  void merge(const GridFill& other);
};

// The counted launches of some work, for one group of counters.
struct Reading {
  Stats amounts;       // one value for each counted launch: see `amount`
  double seconds = 0;  // what those launches would have taken undisturbed
  Counts counts;       // their sums; `unread` for some that are no FLOPs
  // The relative error of counts from another run whose launches were not quite these, or of tensor counts
  // that lack some passes.
  std::optional<double> margin;

  void merge(const Reading& other);
  [[nodiscard]] Counts per_launch() const { return counts / amounts.size(); }
};

// Where some work stands in a CUDA graph.
struct GraphPlace {
  std::uint64_t graph = 0;            // the `launch_group` of its records in Profile::graphs, if it has any
  std::optional<std::uint64_t> twin;  // the launch group of the ordinary launches with the same arguments
};

// What tells one library call from another.
struct CallShape {
  std::string routine;  // empty where rare sizes were folded together
  std::string type;
  std::vector<std::pair<std::string, std::int64_t>> sizes;
  auto operator<=>(const CallShape&) const = default;
};

// What a library call asked of each of a record's launches. It is 0 for one that only helped.
struct CallRecord {
  CallShape shape;
  Precision precision = Precision::fp32;
  double flop = 0;
  double read_bytes = 0;  // the least that it must move
  double written_bytes = 0;
  bool shared = false;  // these are means over launches that differ, so only their sum over them all is exact
};

// The launches of one launch group that took about the same time. A launch group has one record for each such
// bucket, or for each NVTX range within it.
struct WorkRecord {
  std::size_t device = 0;  // index into Profile::devices
  std::size_t kernel = 0;  // index into Profile::kernels
  std::uint64_t launch_group = 0;
  std::string range;                   // the NVTX ranges, outermost first, joined by " / "; empty for none
  std::optional<Geometry> geometry;    // absent where rare sizes were folded together
  std::optional<double> mean_threads;  // there, if those sizes are all close to it
  std::optional<GridFill> grid_fill;   // there too
  bool is_overflow = false;            // the launches may have had different arguments
  std::uint64_t launches = 0;
  std::uint64_t lost = 0;        // launches whose trace record never came or had no times
  std::uint64_t untraced = 0;    // launches between two traced stretches
  double untraced_variance = 0;  // of their summed seconds
  Stats time;                    // undisturbed launches, in seconds
  std::uint64_t visits = 0;      // traced launches that followed one in another bucket
  bool time_from_counters = false;
  bool time_from_probes = false;  // of launches that probes slowed
  // Seconds a launch that tracing added: the part taken out of `time`, and the most that may be left in it.
  double overhead_removed = 0;
  double overhead_possible = 0;
  EnumArray<Group, std::optional<Reading>> readings;
  std::optional<Reading> probes;  // of vector and tensor arithmetic together
  bool probes_shared = false;     // it is a share, by time, of a sum over its launch group
  SkipReason skip_reason = SkipReason::too_rare;
  std::optional<GraphPlace> node;
  std::optional<CallRecord> call;
  std::optional<std::uint64_t> bucket;  // the same in all the records of a bucket that ranges divide
  std::optional<StepShare> in_steps;
  bool is_earlier = false;  // from before the Python API's latest start, and kept only for its counts

  // Takes this many seconds a launch out of `time`.
  void remove_overhead(double seconds);
};

// What joining the runs of --count exact needs to know about a launch group.
struct LaunchGroupRecord {
  std::uint64_t launch_group = 0;
  std::uint64_t key = 0;  // the hash of its arguments; if it is folded, their sum over its launches
  std::optional<CounterSums> counter_sums;      // in a counting run
  std::vector<double> bins;                     // its seconds in each bin of the series
  std::map<std::string, CounterSums> by_range;  // the parts of `counter_sums`, if any is in a range
};

struct KernelRecord {
  std::string symbol;
  HalfCode half = HalfCode::mixed;
  std::string not_probed;     // why, in words that can follow "it"; empty if probes were not tried
  bool sums_in_fp16 = false;  // see CodeTraits
};

// Only a kernel with probes and a line table has one.
struct SourceRecord {
  std::size_t kernel = 0;  // index into Profile::kernels
  SourceMap map;
};

// Equal bins from the start of the process. All vectors have one length, or are empty for all zeros.
struct Series {
  double bin_seconds = 0;
  std::vector<double> busy;       // seconds with at least one kernel running
  std::vector<double> paused;     // seconds that flopstat held the program up
  std::vector<double> uncounted;  // kernel seconds whose FLOPs are missing below
  EnumArray<Precision, std::vector<double>> operations;
  std::vector<double> dram_bytes;
};

// Where a copy goes.
enum class Route : std::uint8_t { to_device, to_host, within_device, to_peer, count_ };
std::string_view name(Route route);

struct Transfers {
  std::uint64_t copies = 0;
  double bytes = 0;
  double seconds = 0;  // summed over the copies
};

// Why the GPU holds its clock down.
enum class Throttle : std::uint8_t { power, thermal, hardware, settings, count_ };
std::string_view name(Throttle throttle);

// Two readings of the GPU's energy counter, which covers every process that uses it.
struct EnergySpan {
  double first_joules = 0;
  double last_joules = 0;
};

// The pipes whose activity NVML gives. `tensor` includes the two after it.
enum class Activity : std::uint8_t { fp64, fp32, fp16, tensor, tensor_fp64, tensor_int, count_ };
std::string_view name(Activity pipe);

// Of the whole GPU, for every process that uses it.
struct PipeActivity {
  double seconds = 0;  // that it covers
  double cycles = 0;
  EnumArray<Activity, double> active_cycles;  // the mean over the multiprocessors
  double dram_seconds = 0;                    // that its traffic would take at the ceiling

  void add(const PipeActivity& other, double factor = 1);
};

// What NVML said of the GPU while the process used it.
struct Vitals {
  std::optional<EnergySpan> energy;
  Stats clock_hz;                                // read now and then, while the process's kernels ran
  EnumArray<Throttle, std::uint64_t> throttled;  // of those readings
  std::optional<double> link_ceiling;            // bytes a second to or from the host
  PipeActivity activity;                         // read only where the counters are not
};

struct DeviceRecord {
  std::string uuid;
  std::string name;
  std::string chip;
  int compute_capability = 0;  // 90 for 9.0
  int multiprocessors = 0;
  double max_clock_hz = 0;
  double dram_ceiling = 0;  // bytes per second
  Series series;
  std::optional<EnumArray<Route, Transfers>> transfers;  // absent unless every copy was traced
  Vitals vitals;
  std::optional<double> traced_until;  // while launches lack their records: when the latest kernel ended
  bool on_pcie = true;                 // says whether `vitals` gets a link's ceiling, and is not stored
  std::optional<StepsRecord> steps;
  std::optional<SequenceRecord> sequence;
  std::vector<RangeTimeRecord> range_times;
};

struct FailureRecord {
  std::string symbol;  // empty where the runtime failed before it found the kernel
  std::string error;
  std::uint64_t launches = 0;
};

// The time in which --profile-from-start off and --launch-skip let launches through.
struct Window {
  double start = 0;    // of its first part, in seconds since CUDA started
  double seconds = 0;  // of all its parts, pauses included
  double paused_seconds = 0;
};

struct Filtering {
  std::map<std::string, std::string> options;  // those that were set, such as "launch-skip" to "200"
  std::uint64_t left_out = 0;                  // launches
  std::optional<Window> window;
};

struct ProcessRecord {
  std::string version;
  std::string job;
  std::string host;
  std::int64_t pid = 0;
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> ranks;
  std::vector<std::string> command;
  bool complete = false;
  double started = 0;  // Unix time at which CUDA started
  double seconds = 0;  // since then, pauses included
  double paused_seconds = 0;
  std::string cupti;                   // the path of the library used
  std::optional<Filtering> filtering;  // absent in the first profiles
};

struct Profile {
  ProcessRecord process;
  std::vector<DeviceRecord> devices;
  std::vector<KernelRecord> kernels;
  std::vector<WorkRecord> work;
  // Whole replays, timed as the sum of their nodes, which are in `work`. They have no kernel or geometry.
  std::vector<WorkRecord> graphs;
  std::vector<LaunchGroupRecord> launch_groups;  // only until the runs of --count exact are joined
  std::vector<FrameRecord> frames;
  std::vector<StackRecord> stacks;
  std::vector<AttributionRecord> attributions;
  std::vector<ReadBackRecord> read_backs;
  std::vector<FailureRecord> failures;
  std::vector<std::string> notes;  // sentences for the user
  std::vector<SourceRecord> sources;
};

// The profile as JSON Lines.
std::string serialize(const Profile& profile);

}  // namespace flopstat
