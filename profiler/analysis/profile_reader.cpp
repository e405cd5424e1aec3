#include "analysis/profile_reader.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "analysis/json_fields.hpp"
#include "common/lines.hpp"
#include "common/secrets.hpp"

namespace flopstat {
namespace {

using Json = JsonValue;

// A command line of the most that Linux allows fits, however it is escaped.
constexpr std::size_t longest_line_mib = 64;

template <class Enum>
Enum named(std::string_view text) {
  for (const Enum value : all_of<Enum>) {
    if (name(value) == text) return value;
  }
  throw std::runtime_error(fmt::format("unknown name '{}'", text));
}

std::size_t index_field(const Json& object, const char* key, std::size_t size) {
  const auto index = field<std::size_t>(object, key);
  if (index >= size) throw std::runtime_error(fmt::format("{} {} has not been defined", key, index));
  return index;
}

Stats read_stats(const Json& from) {
  return {field<std::uint64_t>(from, "count"), field<double>(from, "sum"), field<double>(from, "spread"),
          field<double>(from, "min"), field<double>(from, "max")};
}

// With no group, it is of probes.
Reading read_reading(const Json& from, std::optional<Group> group) {
  Reading reading{read_stats(member(from, "amounts")),
                  field<double>(from, "seconds"),
                  {},
                  optional_field<double>(from, "margin")};
  if (reading.amounts.count == 0) throw std::runtime_error("a reading has no launches");
  for (const Counter counter : other_instructions) reading.counts[counter] = unread;
  for_each_member(from, "counts", [&](const Json& count) {
    const bool unknown = group == Group::memory && count.type == Json::Type::null;
    reading.counts[named<Counter>(count.key)] = unknown ? unread : value_as<double>(count, count.key);
  });
  if (group) reading.counts = only(reading.counts, *group);
  return reading;
}

CounterSums read_counter_sums(const Json& from) {
  CounterSums counter_sums{
      .operations = read_stats(member(from, "operations")),
      .l2_bytes = from.find("l2_bytes") != nullptr ? read_stats(member(from, "l2_bytes")) : Stats{},
      .explained_activity = field<double>(from, "explained_activity"),
      .seconds = field<double>(from, "seconds")};
  if (const Json* search = from.find("search")) {
    const auto passes = [&](const char* key) {
      return static_cast<PassSet>(field<std::uint64_t>(*search, key));
    };
    counter_sums.search = {passes("by_call"), passes("by_code"), passes("all")};
  }
  for_each_member(from, "counts", [&](const Json& count) {
    counter_sums.counts[named<Counter>(count.key)] =
        count.type == Json::Type::null ? unread : value_as<double>(count, count.key);
  });
  return counter_sums;
}

LaunchGroupRecord read_launch_group(const Json& line) {
  LaunchGroupRecord launch_group{
      field<std::uint64_t>(line, "kind"), field<std::uint64_t>(line, "key"),
      line.find("tally") != nullptr ? std::optional(read_counter_sums(member(line, "tally"))) : std::nullopt,
      field<std::vector<double>>(line, "bins")};
  if (const Json* ranges = line.find("by_range")) {
    ranges->for_each_child([&](const Json& counter_sums) {
      launch_group.by_range[field<std::string>(counter_sums, "range")] = read_counter_sums(counter_sums);
    });
  }
  return launch_group;
}

WorkRecord read_measurements(const Json& line) {
  WorkRecord work;
  work.launches = field<std::uint64_t>(line, "launches");
  work.lost = field<std::uint64_t>(line, "lost");
  work.untraced = optional_field<std::uint64_t>(line, "untraced").value_or(0);
  work.untraced_variance = optional_field<double>(line, "untraced_variance").value_or(0);
  work.time = read_stats(member(line, "time"));
  work.visits = optional_field<std::uint64_t>(line, "visits").value_or(0);
  for (const Group group : all_of<Group>) {
    if (const Json* reading = line.find(name(group))) work.readings[group] = read_reading(*reading, group);
  }
  return work;
}

std::array<std::uint32_t, 3> read_extent(const Json& line, std::string_view key) {
  const auto sizes = field<std::vector<std::uint32_t>>(line, key);
  if (sizes.size() != 3) throw std::runtime_error(fmt::format("'{}' must have three sizes", key));
  return {sizes[0], sizes[1], sizes[2]};
}

CallRecord read_call(const Json& from) {
  CallRecord call{{field<std::string>(from, "routine"), field<std::string>(from, "operands"), {}},
                  named<Precision>(field<std::string>(from, "precision")),
                  field<double>(from, "flop"),
                  field<double>(from, "read_bytes"),
                  field<double>(from, "written_bytes"),
                  field<bool>(from, "shared")};
  for_each_member(from, "sizes", [&](const Json& size) {
    call.shape.sizes.emplace_back(size.key, value_as<std::int64_t>(size, size.key));
  });
  return call;
}

WorkRecord read_work(const Json& line, const Profile& profile) {
  WorkRecord work = read_measurements(line);
  work.device = index_field(line, "device", profile.devices.size());
  work.kernel = index_field(line, "kernel", profile.kernels.size());
  work.launch_group = field<std::uint64_t>(line, "kind");
  work.range = optional_field<std::string>(line, "range").value_or("");
  work.bucket = optional_field<std::uint64_t>(line, "band");
  if (const auto graph = optional_field<std::uint64_t>(line, "graph"))
    work.node = {*graph, optional_field<std::uint64_t>(line, "twin")};
  if (line.find("grid") != nullptr) {
    work.geometry = {read_extent(line, "grid"), read_extent(line, "block"),
                     field<std::uint32_t>(line, "shared_bytes"),
                     optional_field<std::uint32_t>(line, "multiprocessors").value_or(0)};
  }
  work.mean_threads = optional_field<double>(line, "mean_threads");
  if (const Json* call = line.find("call")) work.call = read_call(*call);
  if (const auto shares = optional_field<std::vector<double>>(line, "in_steps")) {
    if (shares->size() != 2 || std::ranges::max(*shares) > 1)
      throw std::runtime_error("'in_steps' must have two shares, from 0 to 1");
    work.in_steps = {shares->front(), shares->back()};
  }
  work.is_overflow = field<bool>(line, "folded");
  work.time_from_counters = field<bool>(line, "time_from_counters");
  work.time_from_probes = optional_field<bool>(line, "time_from_probes").value_or(false);
  if (const Json* probes = line.find("probes")) work.probes = read_reading(*probes, std::nullopt);
  work.probes_shared = optional_field<bool>(line, "probes_shared").value_or(false);
  work.overhead_removed = field<double>(line, "overhead_removed");
  work.overhead_possible = field<double>(line, "overhead_possible");
  if (const auto skip_reason = optional_field<std::string>(line, "obstacle"))
    work.skip_reason = named<SkipReason>(*skip_reason);
  return work;
}

EnumArray<Route, Transfers> read_transfers(const Json& line) {
  EnumArray<Route, Transfers> transfers;
  for_each_member(line, "transfers", [&](const Json& route) {
    transfers[named<Route>(route.key)] = {field<std::uint64_t>(route, "copies"),
                                          field<double>(route, "bytes"), field<double>(route, "seconds")};
  });
  return transfers;
}

PipeActivity read_activity(const Json& from) {
  PipeActivity activity{
      field<double>(from, "seconds"), field<double>(from, "cycles"), {}, field<double>(from, "dram_seconds")};
  for (const Activity pipe : all_of<Activity>)
    activity.active_cycles[pipe] = field<double>(member(from, "active_cycles"), name(pipe));
  return activity;
}

Vitals read_vitals(const Json& from) {
  Vitals vitals{.link_ceiling = optional_field<double>(from, "link_ceiling")};
  if (const Json* energy = from.find("energy")) {
    vitals.energy = {field<double>(*energy, "first_joules"), field<double>(*energy, "last_joules")};
    if (vitals.energy->last_joules < vitals.energy->first_joules)
      throw std::runtime_error("'last_joules' is less than 'first_joules'");
  }
  if (const Json* clock = from.find("clock_hz")) {
    vitals.clock_hz = read_stats(*clock);
    for (const Throttle throttle : all_of<Throttle>)
      vitals.throttled[throttle] = field<std::uint64_t>(member(from, "throttled"), name(throttle));
  }
  if (const Json* activity = from.find("activity")) vitals.activity = read_activity(*activity);
  return vitals;
}

StepsRecord read_steps(const Json& from) {
  StepsRecord steps{named<StepSign>(field<std::string>(from, "sign")),
                    field<std::string>(from, "marker"),
                    field<std::uint64_t>(from, "steps"),
                    read_stats(member(from, "seconds")),
                    field<double>(from, "median_seconds"),
                    field<double>(from, "idle_seconds"),
                    field<double>(from, "startup_seconds"),
                    field<std::uint64_t>(from, "slow_steps"),
                    field<double>(from, "slow_seconds")};
  if (steps.seconds.count == 0 || steps.seconds.sum == 0) throw std::runtime_error("no step was measured");
  return steps;
}

SequenceRecord read_sequence(const Json& from) {
  const auto read = [&](std::string_view key) {
    const Json* each = from.find(key);
    if (each == nullptr) return Occurrences{};
    return Occurrences{field<std::uint64_t>(*each, "times"), field<double>(*each, "seconds"),
                       field<std::string>(*each, "symbol"), field<std::string>(*each, "range")};
  };
  SequenceRecord sequence{.chained = read("chained"),
                          .outer_copy_seconds = field<double>(from, "outer_copy_seconds")};
  for (const Gap gap : all_of<Gap>) sequence.gaps[gap] = read(name(gap));
  return sequence;
}

DeviceRecord read_device(const Json& line) {
  DeviceRecord device{field<std::string>(line, "uuid"),    field<std::string>(line, "name"),
                      field<std::string>(line, "chip"),    field<int>(line, "compute_capability"),
                      field<int>(line, "multiprocessors"), field<double>(line, "max_clock_hz"),
                      field<double>(line, "dram_ceiling")};
  if (line.find("transfers") != nullptr) device.transfers = read_transfers(line);
  if (const Json* vitals = line.find("vitals")) device.vitals = read_vitals(*vitals);
  device.traced_until = optional_field<double>(line, "traced_until");
  if (const Json* steps = line.find("steps")) device.steps = read_steps(*steps);
  if (const Json* sequence = line.find("sequence")) device.sequence = read_sequence(*sequence);
  if (const Json* ranges = line.find("ranges")) {
    ranges->for_each_child([&](const Json& each) {
      device.range_times.push_back({field<std::string>(each, "range"), field<std::uint64_t>(each, "entries"),
                                    field<double>(each, "seconds"), field<double>(each, "idle_seconds")});
    });
  }
  return device;
}

Series read_series(const Json& line) {
  using Bins = std::vector<double>;
  Series series{field<double>(line, "bin_seconds"),
                field<Bins>(line, "busy"),
                field<Bins>(line, "paused"),
                field<Bins>(line, "uncounted"),
                {},
                field<Bins>(line, "dram_bytes")};
  for_each_member(line, "operations", [&](const Json& bins) {
    series.operations[named<Precision>(bins.key)] = value_as<Bins>(bins, bins.key);
  });
  return series;
}

// Some launchers set RANK to -1 outside a distributed run.
std::optional<std::int64_t> read_rank(const Json& line, std::string_view key) {
  const Json* value = line.find(key);
  return value != nullptr && value->number < 0 ? std::nullopt : optional_field<std::int64_t>(line, key);
}

std::optional<Filtering> read_filtering(const Json& line) {
  const Json* from = line.find("filters");
  if (from == nullptr) return std::nullopt;
  Filtering filtering{.left_out = field<std::uint64_t>(*from, "left_out")};
  for_each_member(*from, "options", [&](const Json& option) {
    filtering.options.emplace(option.key, value_as<std::string>(option, option.key));
  });
  if (const Json* window = from->find("window")) {
    filtering.window = {field<double>(*window, "start"), field<double>(*window, "seconds"),
                        field<double>(*window, "paused_seconds")};
  }
  return filtering;
}

ProcessRecord read_header(const Json& line) {
  if (const Json* type = line.find("type");
      type == nullptr || type->type != Json::Type::text || type->text != "process")
    throw std::runtime_error("this is not a flopstat profile");
  if (const int format = field<int>(line, "format"); format > profile_format) {
    throw std::runtime_error(fmt::format(
        "the profile has format {}, and this flopstat reads up to {}; upgrade it", format, profile_format));
  }
  return {field<std::string>(line, "flopstat"),
          field<std::string>(line, "job"),
          field<std::string>(line, "host"),
          field<std::int64_t>(line, "pid"),
          read_rank(line, "rank"),
          read_rank(line, "ranks"),
          without_secrets(field<std::vector<std::string>>(line, "command")),
          field<std::string>(line, "state") == "complete",
          field<double>(line, "started"),
          field<double>(line, "seconds"),
          field<double>(line, "paused_seconds"),
          optional_field<std::string>(line, "cupti").value_or(""),
          read_filtering(line)};
}

void expect_id(const Json& line, std::size_t expected) {
  if (field<std::size_t>(line, "id") != expected)
    throw std::runtime_error(fmt::format("expected id {}", expected));
}

void read_record(const Json& line, Profile& profile) {
  const auto type = field<std::string>(line, "type");
  if (type == "device") {
    expect_id(line, profile.devices.size());
    profile.devices.push_back(read_device(line));
  } else if (type == "kernel") {
    expect_id(line, profile.kernels.size());
    profile.kernels.push_back({field<std::string>(line, "symbol"),
                               named<HalfCode>(field<std::string>(line, "half")),
                               optional_field<std::string>(line, "not_probed").value_or(""),
                               optional_field<bool>(line, "sums_in_fp16").value_or(false)});
  } else if (type == "work") {
    profile.work.push_back(read_work(line, profile));
  } else if (type == "graph") {
    profile.graphs.emplace_back(read_measurements(line)).launch_group = field<std::uint64_t>(line, "graph");
  } else if (type == "kind") {
    profile.launch_groups.push_back(read_launch_group(line));
  } else if (type == "failure") {
    profile.failures.push_back({field<std::string>(line, "symbol"), field<std::string>(line, "error"),
                                field<std::uint64_t>(line, "launches")});
  } else if (type == "note") {
    profile.notes.push_back(field<std::string>(line, "text"));
  } else if (type == "series") {
    profile.devices[index_field(line, "device", profile.devices.size())].series = read_series(line);
  } else {
    throw std::runtime_error(
        fmt::format("unknown type '{}'; the file is damaged, or from a later flopstat", type));
  }
}

}  // namespace

Profile read_profile(std::istream& input, const std::string& source, Extent extent) {
  Profile profile;
  std::optional<std::size_t> promised;
  std::size_t records = 0;
  std::size_t line_number = 1;
  JsonLine parser;
  try {
    for (std::string text; read_line(input, text, longest_line_mib); ++line_number) {
      if (text.find_first_not_of(" \t\r") == std::string::npos) continue;
      const Json& line = parser.parse(text);
      if (promised) {
        read_record(line, profile);
        ++records;
        if (extent == Extent::process_and_devices && records > profile.devices.size()) return profile;
      } else {
        profile.process = read_header(line);
        promised = field<std::size_t>(line, "records");
      }
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}, line {}: {}", source, line_number, error.what()));
  }
  if (!promised) throw std::runtime_error(source + " is empty");
  if (records != *promised) {
    throw std::runtime_error(
        fmt::format("{} has {} records where its header says {}; it is cut short or damaged", source, records,
                    *promised));
  }
  return profile;
}

Profile read_profile(const std::filesystem::path& file, Extent extent) {
  // A pipe or a device may never open, or never end.
  if (std::error_code unreadable; std::filesystem::is_other(file, unreadable))
    throw std::runtime_error(file.string() + " is not a plain file");
  std::ifstream input(file);
  if (!input) throw std::system_error(errno, std::generic_category(), "cannot read " + file.string());
  return read_profile(input, file, extent);
}

}  // namespace flopstat
