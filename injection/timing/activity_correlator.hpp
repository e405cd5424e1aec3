#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "model/graph_layout.hpp"
#include "state/blocking_launch.hpp"
#include "state/device.hpp"
#include "state/selection.hpp"
#include "timing/bounded_queue.hpp"
#include "timing/graph_copies.hpp"
#include "timing/in_flight.hpp"
#include "timing/replay_sampler.hpp"
#include "timing/stream_order.hpp"
#include "timing/tracer.hpp"

namespace flopstat {

using Devices = std::map<int, Device>;  // by ordinal

// Matches trace records with the launches that caused them, and files their times in each device's stats.
class ActivityCorrelator {
 public:
  struct Launch {
    DeviceStats* stats;         // null if its record is not wanted at all
    LaunchGroup* launch_group;  // null if the launch was not selected
    double* left_out_seconds = nullptr;
    ProbedLaunch* probed = nullptr;
    std::int64_t untraced_at = 0;  // if it will have no record: see Tracer::nanoseconds
    StackSample stack{};
  };

  ActivityCorrelator(Tracer& tracer, Devices& devices, Selection& selection, const BlockingLaunch& blocking,
                     ReplaySampler& sampler)
      : tracer_(tracer), devices_(devices), selection_(selection), blocking_(blocking), sampler_(sampler) {}

  void expect(std::uint32_t correlation, Launch launch);
  // For the fast path, and so without the session's lock. False if the queue is full. `threads` is for
  // LaunchGroup::add_repeat.
  bool expect_repeat(std::uint32_t correlation, const Launch& launch, std::uint64_t threads) {
    return queue_.push({launch, threads, correlation, true});
  }
  // Brings the stats' numbers of launches up to date.
  bool take_launches(const GiveWay& give_way = never_give_way);
  // Those on the fast path since the last call.
  std::uint64_t repeats_since() { return std::exchange(repeats_, 0); }
  void expect_replay(std::uint32_t correlation, DeviceStats& stats,
                     std::shared_ptr<const GraphLayout> layout);
  // For a graph's launch that was counted, once all earlier ones had ended.
  void repeat_copies(const Graph& graph) {
    for (const ReplayPattern::Copy& copy : graph_copies_.of(graph)) add_transfer(copy);
  }
  // For a graph's launch, or another whose kernels show only in the trace. With no range, they are left out.
  void expect_unhooked(std::uint32_t correlation, std::optional<RangeId> range);
  // An untraced launch of a graph overwrites the ends of the nodes of its last traced one, if CUPTI has yet
  // to read them. Call the first before tracing stops, and the second, with no lock, before such a launch.
  void watch_node_ends() {
    if (!replays_.empty() || has_had_unhooked_) node_ends_ = NodeEnds::watched;
  }
  void doubt_node_ends() {
    NodeEnds watched = NodeEnds::watched;
    node_ends_.compare_exchange_strong(watched, NodeEnds::in_doubt);
  }
  // For a process that is also traced while it is not measured.
  void file_only_expected() { files_only_expected_ = true; }
  // Nothing tells when all the records of such a launch have come.
  [[nodiscard]] bool has_had_unhooked() const { return has_had_unhooked_; }
  void cancel(std::uint32_t correlation) {
    take_launches();
    in_flight_.take(correlation);
    if (const auto replay = replays_.extract(correlation)) replay.mapped().layout->history().interrupt();
  }

  // For flopstat's own copies: all on a stream, or one of that size within a device.
  void ignore_stream(std::uint32_t stream) {
    own_streams_.insert(stream);
    tracer_.shared().ignore_stream(stream);
  }
  void ignore_copy(std::size_t bytes) { ++own_copies_[bytes]; }

  // For a trial run that was undone.
  void discard(std::uint32_t correlation) {
    take_launches();
    if (Launch* launch = in_flight_.find(correlation)) *launch = {};
  }

  // Files the records that have been delivered. False if it gave way, and left some.
  bool collect(const GiveWay& give_way = never_give_way);
  // The same, after fetching more.
  void catch_up(Flush which = Flush::ended) {
    tracer_.flush(which);
    collect();
  }
  // Call once all launches have ended, and their records have been collected.
  void file_last_repeats() { file_repeats(ReplaySampler::Awaits::running_launches); }
  // A kernel that still runs holds back the records of later launches, on other streams too. True if those
  // are more than a queue can hold, and take much memory.
  [[nodiscard]] bool is_held_up() const;
  // Forgets the copies and ranges so far. `origin` is from Tracer::nanoseconds.
  void begin_again(std::int64_t origin);
  // Files the launches still without a record as lost.
  void give_up();
  [[nodiscard]] bool has_given_up() const { return gave_up_; }

  // The expected seconds of the launches without a record. Kernels that wait have no expected length.
  [[nodiscard]] double backlog(const DeviceStats& stats);
  // Up to when its kernels have their records, if a launch still lacks one.
  [[nodiscard]] std::optional<double> traced_until(const DeviceStats& stats);
  [[nodiscard]] double copy_seconds() const { return copy_seconds_; }
  // Nothing unless every copy was traced.
  [[nodiscard]] std::optional<EnumArray<Route, Transfers>> transfers(int device) const;

 private:
  enum class NodeEnds : std::uint8_t { safe, watched, in_doubt };

  // A launch of a graph whose nodes are known.
  struct Replay {
    DeviceStats* stats;
    std::shared_ptr<const GraphLayout> layout;
    double launched;
    std::size_t records = 0;
    std::optional<double> seconds = 0;  // of its nodes so far; absent if one had no time
  };

  struct Queued {
    Launch launch;
    std::uint64_t threads = 0;
    std::uint32_t correlation = 0;
    bool is_repeat = false;
  };

  // Of one buffer, and so of one thread.
  struct Batch {
    std::vector<KernelRun> runs;
    std::size_t filed = 0;

    [[nodiscard]] std::uint32_t next() const { return runs[filed].correlation; }
  };

  void take(const Queued& queued);
  void give_up_on_taken();
  // False if it has filed only some.
  bool file_untraced_before(std::uint32_t correlation);
  bool open_records(const GiveWay& give_way);
  bool file_runs(const GiveWay& give_way);
  bool file_repeats(ReplaySampler::Awaits awaits, const GiveWay& give_way = never_give_way);
  std::optional<Launch> launch_of(const KernelRun& run);
  void file(const KernelRun& run, std::optional<Launch> launch);
  // True if that was the replay's last record.
  bool file_node(KernelRun run, Replay& replay);
  void file_run(const KernelRun& run);
  void file_copy(const Copy& copy);
  void add_transfer(const ReplayPattern::Copy& copy);

  Tracer& tracer_;
  Devices& devices_;
  Selection& selection_;
  const BlockingLaunch& blocking_;
  ReplaySampler& sampler_;
  BoundedQueue<Queued, 1U << 14U> queue_;
  std::uint64_t repeats_ = 0;
  InFlight<Launch> in_flight_;
  std::deque<Records> unopened_;
  std::deque<Batch> unfiled_;
  std::unordered_map<std::uint32_t, Replay> replays_;
  std::map<std::uint32_t, std::optional<RangeId>> unhooked_;
  std::map<int, EnumArray<Route, Transfers>> transfers_;  // by device
  double copy_seconds_ = 0;
  std::set<std::uint32_t> own_streams_;
  std::map<std::size_t, std::size_t> own_copies_;  // by size; which of several is left out changes no sum
  GraphCopies graph_copies_;
  StreamOrder stream_order_;
  std::int64_t origin_ = 0;
  bool files_only_expected_ = false;
  bool gave_up_ = false;
  bool lacks_copies_ = false;
  bool has_had_unhooked_ = false;
  std::atomic<NodeEnds> node_ends_ = NodeEnds::safe;
};

}  // namespace flopstat
