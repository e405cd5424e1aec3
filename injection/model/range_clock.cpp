#include "model/range_clock.hpp"

#include <algorithm>

namespace flopstat {
namespace {

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// "train_step", "ProfilerStep#3" and "iteration 7", but not "writer".
bool is_named_as_step(std::string_view name) {
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::string_view word = name.substr(at, 4);
    const bool starts_a_word = at == 0 || !is_letter(name[at - 1]);
    if (word == "Step" || word == "Iter") return true;
    if (starts_a_word && (word == "step" || word == "iter" || word == "STEP" || word == "ITER")) return true;
  }
  return false;
}

}  // namespace

void RangeClock::add(const RangeEvent& event) {
  constexpr std::size_t more_than_all_threads_have = 1U << 16U;
  has_given_up_ |= open_.size() > more_than_all_threads_have;
  if (has_given_up_) return;
  const double time = static_cast<double>(event.nanoseconds) * 1e-9;
  if (!event.names.empty()) {
    const RangeId range = open_[event.visit] = book_.find_or_add(event.names, 0);
    sums_.resize(std::max<std::size_t>(sums_.size(), range + 1));
    events_.push_back({time, range, step_name_of(event.names.back()), true});
  } else if (const auto visit = open_.extract(event.visit)) {
    events_.push_back({time, visit.mapped(), 0, false});
  }
}

std::uint16_t RangeClock::step_name_of(const std::string& name) {
  constexpr std::size_t most_names = 32;
  if (!is_named_as_step(name)) return 0;
  std::string series = without_digits(name);
  while (series.ends_with(' ') || series.ends_with('#') || series.ends_with('_')) series.pop_back();
  const auto index = static_cast<std::size_t>(std::ranges::find(step_names_, series) - step_names_.begin());
  if (index == most_names) return 0;
  if (index == step_names_.size()) step_names_.push_back(std::move(series));
  return static_cast<std::uint16_t>(index + 1);
}

void RangeClock::read_clocks(Sums& sums, double time, double sign, const LaunchLog& log,
                             const Occupancy& occupancy) const {
  sums.seconds += sign * (time - log.paused_until(time));
  sums.busy += sign * (forgotten_busy_ + occupancy.busy_until(time));
}

void RangeClock::count(const Event& event, Sums& sums, const LaunchLog& log,
                       const Occupancy& occupancy) const {
  ++(event.is_entry ? sums.entries : sums.exits);
  read_clocks(sums, event.time, event.is_entry ? -1 : 1, log, occupancy);
}

void RangeClock::settle(const LaunchLog& log, const Occupancy& occupancy, std::size_t launch, bool all) {
  const auto is_due = [&](const Event& event) { return all || event.time < occupancy.start_of(launch); };
  for (const Event& event : events_) {
    if (is_due(event)) count(event, sums_[event.range], log, occupancy);
  }
  std::erase_if(events_, is_due);
  forgotten_busy_ += occupancy.busy_before(launch);
}

std::vector<RangeTimeRecord> RangeClock::records(const LaunchLog& log, const Occupancy& occupancy,
                                                 double now) const {
  if (has_given_up_) return {};
  std::vector<Sums> all = sums_;
  for (const Event& event : events_) count(event, all[event.range], log, occupancy);
  std::vector<RangeTimeRecord> records;
  for (RangeId range = 0; range < all.size(); ++range) {
    Sums& sums = all[range];
    if (sums.entries == 0) continue;
    read_clocks(sums, now, static_cast<double>(sums.entries - sums.exits), log, occupancy);
    const double seconds = std::max(sums.seconds, 0.0);
    records.push_back(
        {book_.path(range), sums.entries, seconds, std::clamp(seconds - sums.busy, 0.0, seconds)});
  }
  return records;
}

std::map<std::string, std::size_t> RangeClock::step_entries() const {
  std::map<std::string, std::size_t> entries;
  for (const Event& event : events_) {
    if (event.step_name != 0 && !has_given_up_) ++entries[step_names_[event.step_name - 1U]];
  }
  return entries;
}

}  // namespace flopstat
