#include "timing/replay_sampler.hpp"

#include <cmath>
#include <utility>

namespace flopstat {

ReplaySampler::Choice ReplaySampler::choose(std::uint32_t correlation, CUcontext context, CUstream stream,
                                            DeviceStats& stats,
                                            const std::shared_ptr<const GraphLayout>& layout) {
  // With so many waiting, records are held back, and no pattern would show a change.
  constexpr std::size_t most_waiting = 1U << 13U;
  constexpr double longest_wait = 10;
  ReplayHistory& history = layout->history();
  const double now = tracer_.now();
  const bool is_held_up = launches_.size() >= most_waiting ||
                          (!launches_.empty() && now - launches_.front().launched > longest_wait);
  Choice choice{history.choose({layout->size(), layout->range(), now, program_.is_quiet()}, random_)};
  if (choice.tracing != ReplayTracing::plain && !is_held_up) choice.events = timer_.take(context, stream);
  if (choice.events == nullptr) {
    history.interrupt();
    return {};
  }
  launches_.push_back({correlation, &stats, layout, choice.events, now});
  if (choice.tracing == ReplayTracing::pattern) {
    recordings_[correlation] = {};
    return choice;
  }
  // An untraced one too: another thread may switch tracing on before the driver has it.
  discarded_.insert(correlation);
  discarded_in_order_.push_back(correlation);
  if (discarded_in_order_.size() > 4 * most_waiting) {
    discarded_.erase(discarded_in_order_.front());
    discarded_in_order_.pop_front();
  }
  return choice;
}

void ReplaySampler::discard_from(Records& records) const {
  if (discarded_.empty()) return;
  const auto is_discarded = [&](const auto& record) { return discards(record.correlation); };
  std::erase_if(records.runs, is_discarded);
  std::erase_if(records.copies, is_discarded);
}

ReplayPattern* ReplaySampler::pattern_for(std::uint32_t correlation) {
  const auto found = recordings_.find(correlation);
  return found == recordings_.end() ? nullptr : found->second.pattern.get();
}

void ReplaySampler::note_complete(std::uint32_t correlation) {
  latest_complete_ = correlation;
  if (const auto found = recordings_.find(correlation); found != recordings_.end())
    found->second.completed = tracer_.now();
}

std::optional<ReplaySampler::Repeat> ReplaySampler::file_next(Awaits awaits) {
  while (!to_file_) {
    if (!match_misfit(false) && !read_next(awaits) && !match_misfit(awaits != Awaits::more_records))
      return std::nullopt;
  }
  const auto [launch, pattern, span, read] = std::move(*to_file_);
  to_file_.reset();
  launch.stats->add_repeat(*pattern, span, launch.correlation);
  launch.layout->graph().replays.add_untraced(no_range, !span);
  return Repeat{launch.correlation, pattern, span.has_value()};
}

bool ReplaySampler::read_next(Awaits awaits) {
  if (launches_.empty()) return false;
  const Launch& launch = launches_.front();
  const auto recording = recordings_.find(launch.correlation);
  if (recording == recordings_.end() ? !read_repeat(launch, awaits)
                                     : !read_pattern(launch, recording->second, awaits))
    return false;
  recordings_.erase(launch.correlation);
  launches_.pop_front();
  return true;
}

ReplayTimer::Reading ReplaySampler::read_events(const Launch& launch, std::optional<double> traced_end,
                                                Awaits awaits) {
  // Asking after an event would end a capture.
  ReplayTimer::Reading reading =
      program_.captures.empty() ? timer_.read(*launch.events, traced_end) : ReplayTimer::Reading{};
  reading.is_ready |= awaits == Awaits::nothing;
  return reading;
}

bool ReplaySampler::read_pattern(const Launch& launch, const Recording& recording, Awaits awaits) {
  // The records of a copy at its end may come with the next flush.
  constexpr double until_next_flush = 0.1;
  constexpr double until_a_record_is_lost = 3;
  const double now = tracer_.now();
  const bool is_overtaken = static_cast<std::int32_t>(latest_complete_ - launch.correlation) > 0;
  const bool is_whole = recording.completed && (is_overtaken || awaits != Awaits::more_records ||
                                                now - *recording.completed > until_next_flush);
  const bool never_will_be = awaits == Awaits::nothing || launch.events->has_failed() ||
                             (is_overtaken && now - launch.launched > until_a_record_is_lost);
  if (!is_whole && !never_will_be) return false;
  const bool is_usable = is_whole && recording.pattern->has_times();
  if (!read_events(launch, is_usable ? std::optional(recording.pattern->end()) : std::nullopt, awaits)
           .is_ready)
    return false;
  ReplayHistory& history = launch.layout->history();
  is_usable ? history.learn(recording.pattern) : history.doubt();
  return true;
}

bool ReplaySampler::read_repeat(const Launch& launch, Awaits awaits) {
  const bool has_failed = launch.events->has_failed();
  const auto [is_ready, span] = read_events(launch, std::nullopt, awaits);
  if (!is_ready || has_failed) return is_ready;
  ReplayHistory& history = launch.layout->history();
  const Ended ended{launch, history.pattern(), span, tracer_.now()};
  const bool fits = span && ended.pattern->fits(*span);
  history.note_repeat(fits);
  if (span) launch.stats->place_repeat(*ended.pattern, *span);
  if (span && !fits) {
    misfits_.push_back(ended);
  } else {
    to_file_ = ended;
  }
  return true;
}

bool ReplaySampler::match_misfit(bool is_last) {
  constexpr double longest_wait = 2;
  if (misfits_.empty()) return false;
  Ended& misfit = misfits_.front();
  const std::shared_ptr<const ReplayPattern>& next = misfit.launch.layout->history().pattern();
  if (next == misfit.pattern && !is_last && tracer_.now() - misfit.read < longest_wait) return false;
  const ReplayPattern::Span span = misfit.span.value_or(ReplayPattern::Span{});
  const auto distance = [&](const ReplayPattern& from) { return std::abs(from.seconds() - span.seconds); };
  if (next->has_nodes_of(*misfit.pattern) &&
      (next->fits(span) || distance(*next) < distance(*misfit.pattern)))
    misfit.pattern = next;
  to_file_ = std::move(misfit);
  misfits_.pop_front();
  return true;
}

}  // namespace flopstat
