// How a profile is stored, for both the writer and the reader. fields.hpp explains the form.
//
// A new field is a line in its record's `fields`; make it `optional` or `added`, so that old profiles still
// open. A new type of record is its `fields` and a line in `records`.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "common/fields.hpp"
#include "common/profile.hpp"

namespace flopstat {

void fields(auto& io, Of<Stats> auto& stats) {
  io.field("count", stats.count);
  io.field("sum", stats.sum);
  io.field("spread", stats.spread);
  io.field("min", stats.min);
  io.field("max", stats.max);
}

// The process

void fields(auto& io, Of<Window> auto& window) {
  io.field("start", window.start);
  io.field("seconds", window.seconds);
  io.field("paused_seconds", window.paused_seconds);
}

void fields(auto& io, Of<Filtering> auto& filtering) {
  io.field("options", filtering.options);
  io.field("left_out", filtering.left_out);
  io.optional("window", filtering.window);
}

// What says whose file it is and whether it is live, in any format.
void heading_fields(auto& io, Of<ProcessRecord> auto& process) {
  io.field("job", process.job);
  io.field("host", process.host);
  const auto state = io.derived("state", std::string_view(process.complete ? "complete" : "running"));
  io.set(process.complete, state == "complete");
  io.field("started", process.started);
  io.field("seconds", process.seconds);
}

// The first line. `records` is how many follow.
void header_fields(auto& io, Of<ProcessRecord> auto& process, std::size_t& records) {
  const int format = io.derived("format", profile_format);
  io.check(format <= profile_format, "the profile has format " + std::to_string(format) +
                                         ", and this flopstat reads up to " + std::to_string(profile_format) +
                                         "; upgrade it");
  io.field("flopstat", process.version);
  io.field("records", records);
  heading_fields(io, process);
  io.field("paused_seconds", process.paused_seconds);
  io.field("pid", process.pid);
  // Some launchers set RANK to -1 outside a distributed run.
  if (!io.is_negative("rank")) io.field("rank", process.rank);
  if (!io.is_negative("ranks")) io.field("ranks", process.ranks);
  io.field("command", process.command);
  io.added("cupti", process.cupti);
  io.optional("filters", process.filtering);
}

// Devices

void fields(auto& io, Of<Transfers> auto& transfers) {
  io.field("copies", transfers.copies);
  io.field("bytes", transfers.bytes);
  io.field("seconds", transfers.seconds);
}

void fields(auto& io, Of<EnergySpan> auto& energy) {
  io.field("first_joules", energy.first_joules);
  io.field("last_joules", energy.last_joules);
  io.check(energy.last_joules >= energy.first_joules, "'last_joules' is less than 'first_joules'");
}

void fields(auto& io, Of<PipeActivity> auto& activity) {
  io.field("seconds", activity.seconds);
  io.field("cycles", activity.cycles);
  io.field("dram_seconds", activity.dram_seconds);
  io.field("active_cycles", activity.active_cycles);
}

void fields(auto& io, Of<Vitals> auto& vitals) {
  io.optional("energy", vitals.energy);
  io.optional_if(vitals.clock_hz.count > 0, "clock_hz", vitals.clock_hz);
  if (vitals.clock_hz.count > 0) io.field("throttled", vitals.throttled);
  io.optional("link_ceiling", vitals.link_ceiling);
  io.optional_if(vitals.activity.seconds > 0, "activity", vitals.activity);
}

void fields(auto& io, Of<StepsRecord> auto& steps) {
  io.field("sign", steps.sign);
  io.field("marker", steps.marker);
  io.field("steps", steps.steps);
  io.field("seconds", steps.seconds);
  io.field("median_seconds", steps.median_seconds);
  io.field("idle_seconds", steps.idle_seconds);
  io.field("startup_seconds", steps.startup_seconds);
  io.field("slow_steps", steps.slow_steps);
  io.field("slow_seconds", steps.slow_seconds);
  io.check(steps.seconds.count > 0 && steps.seconds.sum > 0, "no step was measured");
}

void fields(auto& io, Of<Occurrences> auto& occurrences) {
  io.field("times", occurrences.times);
  io.field("seconds", occurrences.seconds);
  io.field("symbol", occurrences.symbol);
  io.field("range", occurrences.range);
}

void fields(auto& io, Of<SequenceRecord> auto& sequence) {
  for (const Gap gap : all_of<Gap>)
    io.optional_if(sequence.gaps[gap].times > 0, name(gap), sequence.gaps[gap]);
  io.optional_if(sequence.chained.times > 0, "chained", sequence.chained);
  io.field("outer_copy_seconds", sequence.outer_copy_seconds);
}

void fields(auto& io, Of<RangeTimeRecord> auto& time) {
  io.field("range", time.range);
  io.field("entries", time.entries);
  io.field("seconds", time.seconds);
  io.field("idle_seconds", time.idle_seconds);
}

void fields(auto& io, Of<DeviceRecord> auto& device) {
  io.field("uuid", device.uuid);
  io.field("name", device.name);
  io.field("chip", device.chip);
  io.field("compute_capability", device.compute_capability);
  io.field("multiprocessors", device.multiprocessors);
  io.field("max_clock_hz", device.max_clock_hz);
  io.field("dram_ceiling", device.dram_ceiling);
  if (auto* routes = io.part("transfers", device.transfers))
    io.sparse("transfers", *routes, [&](Route route) { return (*routes)[route].copies > 0; });
  io.optional("vitals", device.vitals);
  io.optional("traced_until", device.traced_until);
  io.optional("steps", device.steps);
  io.optional("sequence", device.sequence);
  io.optional("ranges", device.range_times);
}

void fields(auto& io, Of<Series> auto& series) {
  io.field("bin_seconds", series.bin_seconds);
  io.field("busy", series.busy);
  io.field("paused", series.paused);
  io.field("uncounted", series.uncounted);
  io.sparse("operations", series.operations,
            [&](Precision each) { return !series.operations[each].empty(); });
  io.field("dram_bytes", series.dram_bytes);
}

// Kernels and their work

void fields(auto& io, Of<KernelRecord> auto& kernel) {
  io.field("symbol", kernel.symbol);
  io.field("half", kernel.half);
  io.optional("sums_in_fp16", kernel.sums_in_fp16);
  io.optional("not_probed", kernel.not_probed);
}

void fields(auto& io, Of<SourceFile> auto& file) {
  io.field("path", file.path);
  io.optional("digest", file.digest);
}

void fields(auto& io, Of<SourceTerm> auto& term) {
  io.optional("file", term.file);
  io.field("line", term.line);
  io.field("counter", term.counter);
  io.field("amount", term.amount);
}

void source_fields(auto& io, Of<SourceRecord> auto& source, const Profile& profile) {
  io.index("kernel", source.kernel, profile.kernels.size());
  io.field("files", source.map.files);
  io.field("blocks", source.map.blocks);
  io.check(source.map.is_valid(), "'blocks' must be few, and name only the files that are listed");
}

void fields(auto& io, Of<Geometry> auto& geometry) {
  io.tuple("grid", "three sizes", geometry.grid[0], geometry.grid[1], geometry.grid[2]);
  io.tuple("block", "three sizes", geometry.block[0], geometry.block[1], geometry.block[2]);
  io.field("shared_bytes", geometry.shared_bytes);
  io.optional("multiprocessors", geometry.multiprocessors);
}

void fields(auto& io, Of<CallRecord> auto& call) {
  io.field("routine", call.shape.routine);
  io.field("operands", call.shape.type);
  io.field("sizes", call.shape.sizes);
  io.field("precision", call.precision);
  io.field("flop", call.flop);
  io.field("read_bytes", call.read_bytes);
  io.field("written_bytes", call.written_bytes);
  io.field("shared", call.shared);
}

// With no group, it is of probes.
void reading_fields(auto& io, Of<Reading> auto& reading, std::optional<Group> group) {
  io.field("amounts", reading.amounts);
  io.check(reading.amounts.count > 0, "a reading has no launches");
  io.field("seconds", reading.seconds);
  // An absent counter is 0, unless it is read only on request.
  for (const Counter counter : other_instructions) io.set(reading.counts[counter], unread);
  const auto is_stored = [&](Counter counter) {
    const double count = reading.counts[counter];
    const bool on_request = std::ranges::count(other_instructions, counter) > 0;
    return (!group || group_of(counter) == group) && (on_request ? !std::isnan(count) : count != 0);
  };
  io.sparse("counts", reading.counts, is_stored, group == Group::memory ? Nulls::are_nan : Nulls::refused);
  if (group) io.set(reading.counts, only(reading.counts, *group));
  io.optional("margin", reading.margin);
}

inline auto reading_of(std::optional<Group> group) {
  return [group](auto& io, auto& reading) { reading_fields(io, reading, group); };
}

// What a graph's replays have too.
void measured_fields(auto& io, Of<WorkRecord> auto& work) {
  io.field("launches", work.launches);
  io.field("lost", work.lost);
  io.optional("untraced", work.untraced);
  io.optional_if(work.untraced > 0, "untraced_variance", work.untraced_variance);
  io.field("time", work.time);
  io.added("visits", work.visits);
  for (const Group group : all_of<Group>) io.optional(name(group), work.readings[group], reading_of(group));
}

void work_fields(auto& io, Of<WorkRecord> auto& work, const Profile& profile) {
  io.index("device", work.device, profile.devices.size());
  io.index("kernel", work.kernel, profile.kernels.size());
  io.field("kind", work.launch_group);
  io.optional("range", work.range);
  io.optional("band", work.bucket);
  io.optional("earlier", work.is_earlier);
  if (auto* node = io.part("graph", work.node)) {
    io.field("graph", node->graph);
    io.field("twin", node->twin);
  }
  if (auto* geometry = io.part("grid", work.geometry)) fields(io, *geometry);
  io.optional("mean_threads", work.mean_threads);
  if (auto* fill = io.part("grid_fill", work.grid_fill))
    io.tuple("grid_fill", "two whole numbers", fill->least, fill->most);
  io.optional("call", work.call);
  io.field("folded", work.is_overflow);
  if (auto* share = io.part("in_steps", work.in_steps)) {
    io.tuple("in_steps", "two shares, from 0 to 1", share->of_launches, share->of_seconds);
    io.check(share->of_launches <= 1 && share->of_seconds <= 1,
             "'in_steps' must have two shares, from 0 to 1");
  }
  measured_fields(io, work);
  io.field("time_from_counters", work.time_from_counters);
  io.optional("time_from_probes", work.time_from_probes);
  io.optional("probes", work.probes, reading_of(std::nullopt));
  io.optional("probes_shared", work.probes_shared);
  io.field("overhead_removed", work.overhead_removed);
  io.field("overhead_possible", work.overhead_possible);
  const bool counted = work.readings[Group::vector] && work.readings[Group::tensor];
  io.optional_if(work.node || !counted, "obstacle", work.skip_reason);
}

void fields(auto& io, Of<FailureRecord> auto& failure) {
  io.field("symbol", failure.symbol);
  io.field("error", failure.error);
  io.field("launches", failure.launches);
}

// Where launches came from

void fields(auto& io, Of<FrameRecord> auto& frame) {
  io.field("function", frame.function);
  io.optional("file", frame.file);
  io.optional("line", frame.line);
}

void stack_fields(auto& io, Of<StackRecord> auto& stack, const Profile& profile) {
  constexpr std::size_t most_frames = 256;
  constexpr std::ptrdiff_t most_modules = 256;
  io.field("frames", stack.frames);
  io.check(std::ranges::all_of(stack.frames, [&](std::size_t each) { return each < profile.frames.size(); }),
           "a frame has not been defined");
  io.optional("model", stack.model);
  io.optional("module", stack.module);
  io.check(stack.frames.size() <= most_frames && std::ranges::count(stack.module, '.') < most_modules,
           "the stack is over 256 deep");
  io.optional("op", stack.op);
  io.optional("backward", stack.is_backward);
  io.optional("compiled", stack.is_compiled);
  io.optional("optimizer", stack.is_in_optimizer);
}

void attribution_fields(auto& io, Of<AttributionRecord> auto& attribution, const Profile& profile) {
  io.field("kind", attribution.launch_group);
  io.optional("range", attribution.range);
  io.field("shares", attribution.shares, [&](auto& inner, auto& share) {
    inner.index("stack", share.stack, profile.stacks.size());
    inner.field("launches", share.launches);
    inner.check(share.launches > 0, "a share has no launches");
    inner.field("sampled", share.sampled);
    inner.optional("seconds", share.seconds);
    inner.optional("flop", share.flop);
  });
  io.check(!attribution.shares.empty(), "'shares' is empty");
}

// The runs of --count exact

void fields(auto& io, Of<TensorSearch> auto& search) {
  io.field("by_call", search.by_call);
  io.field("by_code", search.by_code);
  io.field("all", search.all);
}

void fields(auto& io, Of<CounterSums> auto& sums) {
  io.field("operations", sums.operations);
  io.sparse("counts", sums.counts, [&](Counter each) { return sums.counts[each] != 0; }, Nulls::are_nan);
  io.field("explained_activity", sums.explained_activity);
  io.field("seconds", sums.seconds);
  io.optional_if(sums.search.all != 0, "search", sums.search);
  io.optional_if(std::isfinite(sums.l2_bytes.sum), "l2_bytes", sums.l2_bytes);
}

void fields(auto& io, Of<LaunchGroupRecord> auto& group) {
  io.field("kind", group.launch_group);
  io.field("key", group.key);
  io.field("bins", group.bins);
  io.optional("tally", group.counter_sums);
  io.labelled("by_range", "range", group.by_range);
}

// The lines after the first, by type and in their order. Devices come first, since some readers stop after
// them, and a record comes after those that it has an index of.
void records(auto& lines, Of<Profile> auto& profile) {
  lines.numbered("device", profile.devices);
  lines.numbered("kernel", profile.kernels);
  lines.list("source", profile.sources, [&](auto& io, auto& source) { source_fields(io, source, profile); });
  lines.list("work", profile.work, [&](auto& io, auto& work) { work_fields(io, work, profile); });
  lines.list("graph", profile.graphs, [](auto& io, auto& replays) {
    io.field("graph", replays.launch_group);
    measured_fields(io, replays);
  });
  lines.list("kind", profile.launch_groups);
  lines.list("frame", profile.frames);
  lines.list("stack", profile.stacks, [&](auto& io, auto& stack) { stack_fields(io, stack, profile); });
  lines.list("attribution", profile.attributions,
             [&](auto& io, auto& attribution) { attribution_fields(io, attribution, profile); });
  lines.list("read_back", profile.read_backs, [&](auto& io, auto& read_back) {
    io.index("stack", read_back.stack, profile.stacks.size());
    io.field("copies", read_back.copies);
  });
  lines.list("failure", profile.failures);
  lines.list("note", profile.notes, [](auto& io, auto& note) { io.field("text", note); });
  lines.parts("series", "device", profile.devices, &DeviceRecord::series);
}

}  // namespace flopstat
