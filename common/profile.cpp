#include "common/profile.hpp"

#include <cmath>

#include "common/json.hpp"

namespace flopstat {
namespace {

Json describe(const Stats& stats) {
  return {{"count", stats.count},
          {"sum", number(stats.sum)},
          {"spread", number(stats.spread)},
          {"min", number(stats.min)},
          {"max", number(stats.max)}};
}

// With no group, it is of probes.
Json describe(const Reading& reading, std::optional<Group> group) {
  Json counts = Json::object();
  for (const Counter counter : all_of<Counter>) {
    const double count = reading.counts[counter];
    // An absent counter is 0, unless it is read only on request.
    const bool on_request = std::ranges::count(other_instructions, counter) > 0;
    if ((!group || group_of(counter) == group) && (on_request ? !std::isnan(count) : count != 0))
      counts[name(counter)] = number(count);
  }
  Json object = {{"amounts", describe(reading.amounts)}, {"seconds", reading.seconds}, {"counts", counts}};
  if (reading.margin) object["margin"] = *reading.margin;
  return object;
}

Json describe(const CounterSums& counter_sums) {
  Json counts = Json::object();
  for (const Counter counter : all_of<Counter>) {
    if (counter_sums.counts[counter] != 0) counts[name(counter)] = number(counter_sums.counts[counter]);
  }
  Json object = {{"operations", describe(counter_sums.operations)},
                 {"counts", counts},
                 {"explained_activity", counter_sums.explained_activity},
                 {"seconds", counter_sums.seconds}};
  const auto [by_call, by_code, all] = counter_sums.search;
  if (all != 0) object["search"] = {{"by_call", by_call}, {"by_code", by_code}, {"all", all}};
  if (std::isfinite(counter_sums.l2_bytes.sum)) object["l2_bytes"] = describe(counter_sums.l2_bytes);
  return object;
}

Json describe(const LaunchGroupRecord& launch_group) {
  Json line = {{"type", "kind"},
               {"kind", launch_group.launch_group},
               {"key", launch_group.key},
               {"bins", launch_group.bins}};
  if (launch_group.counter_sums) line["tally"] = describe(*launch_group.counter_sums);
  for (const auto& [range, counter_sums] : launch_group.by_range) {
    line["by_range"].emplace_back(describe(counter_sums))["range"] = range;
  }
  return line;
}

void add_measurements(Json& line, const WorkRecord& work) {
  line["launches"] = work.launches;
  line["lost"] = work.lost;
  if (work.untraced > 0) {
    line["untraced"] = work.untraced;
    line["untraced_variance"] = work.untraced_variance;
  }
  line["time"] = describe(work.time);
  line["visits"] = work.visits;
  for (const Group group : all_of<Group>) {
    if (const auto& reading = work.readings[group]) line[name(group)] = describe(*reading, group);
  }
}

Json describe(const CallRecord& call) {
  Json sizes = Json::object();
  for (const auto& [label, value] : call.shape.sizes) sizes[label] = value;
  return {{"routine", call.shape.routine},
          {"operands", call.shape.type},
          {"sizes", sizes},
          {"precision", name(call.precision)},
          {"flop", number(call.flop)},
          {"read_bytes", number(call.read_bytes)},
          {"written_bytes", number(call.written_bytes)},
          {"shared", call.shared}};
}

Json describe(const WorkRecord& work) {
  Json line = {
      {"type", "work"}, {"device", work.device}, {"kernel", work.kernel}, {"kind", work.launch_group}};
  if (!work.range.empty()) line["range"] = work.range;
  if (work.bucket) line["band"] = *work.bucket;
  if (work.node) {
    line["graph"] = work.node->graph;
    line["twin"] = or_null(work.node->twin);
  }
  if (work.geometry) {
    line["grid"] = work.geometry->grid;
    line["block"] = work.geometry->block;
    line["shared_bytes"] = work.geometry->shared_bytes;
    if (work.geometry->multiprocessors > 0) line["multiprocessors"] = work.geometry->multiprocessors;
  }
  if (work.mean_threads) line["mean_threads"] = number(*work.mean_threads);
  if (work.call) line["call"] = describe(*work.call);
  line["folded"] = work.is_overflow;
  if (work.in_steps)
    line["in_steps"] = {number(work.in_steps->of_launches), number(work.in_steps->of_seconds)};
  add_measurements(line, work);
  line["time_from_counters"] = work.time_from_counters;
  if (work.time_from_probes) line["time_from_probes"] = true;
  if (work.probes) line["probes"] = describe(*work.probes, std::nullopt);
  if (work.probes_shared) line["probes_shared"] = true;
  line["overhead_removed"] = number(work.overhead_removed);
  line["overhead_possible"] = number(work.overhead_possible);
  if (work.node || !work.readings[Group::vector] || !work.readings[Group::tensor])
    line["obstacle"] = name(work.skip_reason);
  return line;
}

Json describe_graph(const WorkRecord& replays) {
  Json line = {{"type", "graph"}, {"graph", replays.launch_group}};
  add_measurements(line, replays);
  return line;
}

Json describe(const EnumArray<Route, Transfers>& transfers) {
  Json object = Json::object();
  for (const Route route : all_of<Route>) {
    const auto& [copies, bytes, seconds] = transfers[route];
    if (copies > 0)
      object[name(route)] = {{"copies", copies}, {"bytes", number(bytes)}, {"seconds", seconds}};
  }
  return object;
}

Json describe(const PipeActivity& activity) {
  Json object = {
      {"seconds", activity.seconds}, {"cycles", activity.cycles}, {"dram_seconds", activity.dram_seconds}};
  for (const Activity pipe : all_of<Activity>)
    object["active_cycles"][name(pipe)] = activity.active_cycles[pipe];
  return object;
}

Json describe(const Vitals& vitals) {
  Json object = Json::object();
  if (vitals.energy) {
    object["energy"] = {{"first_joules", vitals.energy->first_joules},
                        {"last_joules", vitals.energy->last_joules}};
  }
  if (vitals.clock_hz.count > 0) {
    object["clock_hz"] = describe(vitals.clock_hz);
    for (const Throttle throttle : all_of<Throttle>)
      object["throttled"][name(throttle)] = vitals.throttled[throttle];
  }
  if (vitals.link_ceiling) object["link_ceiling"] = number(*vitals.link_ceiling);
  if (vitals.activity.seconds > 0) object["activity"] = describe(vitals.activity);
  return object;
}

Json describe(const StepsRecord& steps) {
  return {{"sign", name(steps.sign)},
          {"marker", steps.marker},
          {"steps", steps.steps},
          {"seconds", describe(steps.seconds)},
          {"median_seconds", steps.median_seconds},
          {"idle_seconds", steps.idle_seconds},
          {"startup_seconds", steps.startup_seconds},
          {"slow_steps", steps.slow_steps},
          {"slow_seconds", steps.slow_seconds}};
}

Json describe(const SequenceRecord& sequence) {
  Json object = Json::object();
  const auto add = [&](std::string_view key, const Occurrences& each) {
    if (each.times == 0) return;
    object[key] = {
        {"times", each.times}, {"seconds", each.seconds}, {"symbol", each.symbol}, {"range", each.range}};
  };
  for (const Gap gap : all_of<Gap>) add(name(gap), sequence.gaps[gap]);
  add("chained", sequence.chained);
  object["outer_copy_seconds"] = sequence.outer_copy_seconds;
  return object;
}

Json describe(const DeviceRecord& device, std::size_t id) {
  Json line = {{"type", "device"},
               {"id", id},
               {"uuid", device.uuid},
               {"name", device.name},
               {"chip", device.chip},
               {"compute_capability", device.compute_capability},
               {"multiprocessors", device.multiprocessors},
               {"max_clock_hz", number(device.max_clock_hz)},
               {"dram_ceiling", number(device.dram_ceiling)}};
  if (device.transfers) line["transfers"] = describe(*device.transfers);
  if (Json vitals = describe(device.vitals); !vitals.empty()) line["vitals"] = std::move(vitals);
  if (device.traced_until) line["traced_until"] = *device.traced_until;
  if (device.steps) line["steps"] = describe(*device.steps);
  if (device.sequence) line["sequence"] = describe(*device.sequence);
  for (const auto& [range, entries, seconds, idle_seconds] : device.range_times) {
    line["ranges"].push_back(
        {{"range", range}, {"entries", entries}, {"seconds", seconds}, {"idle_seconds", idle_seconds}});
  }
  return line;
}

Json describe(const Series& series, std::size_t device) {
  Json operations = Json::object();
  for (const Precision precision : all_of<Precision>) {
    if (!series.operations[precision].empty()) operations[name(precision)] = series.operations[precision];
  }
  return {{"type", "series"},
          {"device", device},
          {"bin_seconds", series.bin_seconds},
          {"busy", series.busy},
          {"paused", series.paused},
          {"uncounted", series.uncounted},
          {"operations", operations},
          {"dram_bytes", series.dram_bytes}};
}

Json describe(const Filtering& filtering) {
  Json object = {{"options", filtering.options}, {"left_out", filtering.left_out}};
  if (const std::optional<Window>& window = filtering.window) {
    object["window"] = {
        {"start", window->start}, {"seconds", window->seconds}, {"paused_seconds", window->paused_seconds}};
  }
  return object;
}

Json describe(const ProcessRecord& process, std::size_t records) {
  Json line = {{"type", "process"},
               {"format", profile_format},
               {"flopstat", process.version},
               {"records", records},
               {"job", process.job},
               {"host", process.host},
               {"pid", process.pid},
               {"rank", or_null(process.rank)},
               {"ranks", or_null(process.ranks)},
               {"command", process.command},
               {"state", process.complete ? "complete" : "running"},
               {"started", process.started},
               {"seconds", process.seconds},
               {"paused_seconds", process.paused_seconds},
               {"cupti", process.cupti}};
  if (process.filtering) line["filters"] = describe(*process.filtering);
  return line;
}

}  // namespace

std::string_view name(SkipReason skip_reason) {
  constexpr EnumArray<SkipReason, std::string_view> names{
      {"too_rare",     "counting_off",     "no_counters",   "budget",       "communication",
       "waits",        "launches_kernels", "timed",         "too_long",     "gpu_busy",
       "graph",        "graph_changed",    "legacy_launch", "impossible",   "unmatched",
       "unrepeatable", "not_unrolled",     "replay_off",    "repeating",    "prints",
       "many_streams", "host_memory",      "shared_memory", "large_memory", "no_checkpoint"}};
  return names[skip_reason];
}

std::string_view name(HalfCode half) {
  constexpr EnumArray<HalfCode, std::string_view> names{{"mixed", "no_arithmetic", "only_arithmetic"}};
  return names[half];
}

std::string_view name(Route route) {
  constexpr EnumArray<Route, std::string_view> names{{"to_device", "to_host", "within_device", "to_peer"}};
  return names[route];
}

std::string_view name(Activity pipe) {
  constexpr EnumArray<Activity, std::string_view> names{
      {"fp64", "fp32", "fp16", "tensor", "tensor_fp64", "tensor_int"}};
  return names[pipe];
}

void PipeActivity::add(const PipeActivity& other, double factor) {
  seconds += factor * other.seconds;
  cycles += factor * other.cycles;
  for (const Activity pipe : all_of<Activity>) active_cycles[pipe] += factor * other.active_cycles[pipe];
  dram_seconds += factor * other.dram_seconds;
}

std::string_view name(Throttle throttle) {
  constexpr EnumArray<Throttle, std::string_view> names{{"power", "thermal", "hardware", "settings"}};
  return names[throttle];
}

void Reading::merge(const Reading& other) {
  amounts.merge(other.amounts);
  seconds += other.seconds;
  counts += other.counts;
  margin = std::max(margin, other.margin);
}

void WorkRecord::remove_overhead(double seconds) {
  overhead_removed = seconds;
  overhead_possible = 0;
  if (time.count == 0) return;
  time.sum -= seconds * time.size();
  time.min -= seconds;
  time.max -= seconds;
}

std::string serialize(const Profile& profile) {
  std::string body;
  std::size_t records = 0;
  const auto append = [&](const Json& line) {
    body += to_text(line);
    ++records;
  };
  for (std::size_t id = 0; id < profile.devices.size(); ++id) append(describe(profile.devices[id], id));
  for (std::size_t id = 0; id < profile.kernels.size(); ++id) {
    const KernelRecord& kernel = profile.kernels[id];
    Json line = {{"type", "kernel"}, {"id", id}, {"symbol", kernel.symbol}, {"half", name(kernel.half)}};
    if (kernel.sums_in_fp16) line["sums_in_fp16"] = true;
    if (!kernel.not_probed.empty()) line["not_probed"] = kernel.not_probed;
    append(line);
  }
  for (const WorkRecord& work : profile.work) append(describe(work));
  for (const WorkRecord& replays : profile.graphs) append(describe_graph(replays));
  for (const LaunchGroupRecord& launch_group : profile.launch_groups) append(describe(launch_group));
  for (const FailureRecord& failure : profile.failures) {
    append({{"type", "failure"},
            {"symbol", failure.symbol},
            {"error", failure.error},
            {"launches", failure.launches}});
  }
  for (const std::string& note : profile.notes) append({{"type", "note"}, {"text", note}});
  for (std::size_t id = 0; id < profile.devices.size(); ++id)
    append(describe(profile.devices[id].series, id));
  return to_text(describe(profile.process, records)) + body;
}

}  // namespace flopstat
