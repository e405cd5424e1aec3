#include "timing/replay_sampler.hpp"

#include <cmath>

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
  const auto is_discarded = [&](const auto& record) { return discarded_.contains(record.correlation); };
  std::erase_if(records.runs, is_discarded);
  std::erase_if(records.copies, is_discarded);
}

ReplayPattern* ReplaySampler::pattern_for(std::uint32_t correlation) {
  const auto found = recordings_.find(correlation);
  return found == recordings_.end() ? nullptr : found->second.pattern.get();
}

void ReplaySampler::note_complete(std::uint32_t correlation) {
  latest_record_ = correlation;
  if (const auto found = recordings_.find(correlation); found != recordings_.end())
    found->second.complete_in = batches_;
}

// The records of a copy at its end may be in the next batch.
bool ReplaySampler::is_whole(const Recording& recording, std::uint32_t correlation) const {
  return recording.complete_in && (*recording.complete_in < batches_ || latest_record_ != correlation);
}

std::optional<ReplaySampler::Repeat> ReplaySampler::file_next(bool is_last) {
  std::optional<Repeat> filed = file_misfit(false);
  // Asking after an event would end a capture.
  while (!filed && !launches_.empty() && program_.captures.empty() && advance(is_last, filed)) {
    if (!filed) filed = file_misfit(false);
  }
  if (!filed && is_last) filed = file_misfit(true);
  if (!filed) ++batches_;
  return filed;
}

bool ReplaySampler::advance(bool is_last, std::optional<Repeat>& filed) {
  const Launch launch = launches_.front();
  ReplayHistory& history = launch.layout->history();
  const auto recording = recordings_.find(launch.correlation);
  const bool is_pattern = recording != recordings_.end();
  std::shared_ptr<const ReplayPattern> pattern = is_pattern ? recording->second.pattern : history.pattern();
  if (is_pattern && launch.events->state != ReplayTimer::Events::State::failed &&
      !(is_last ? recording->second.complete_in.has_value()
                : is_whole(recording->second, launch.correlation)))
    return false;
  if (pattern && !pattern->has_times()) pattern = nullptr;
  const auto [is_ready, span] =
      timer_.read(*launch.events, is_pattern && pattern ? std::optional(pattern->end()) : std::nullopt);
  if (!is_ready) return false;
  launches_.pop_front();
  if (is_pattern) {
    recordings_.erase(recording);
    history.learn(span ? pattern : nullptr);
  } else if (span && pattern) {
    const bool fits = pattern->fits(*span);
    history.note_repeat(fits);
    launch.stats->place_repeat(*pattern, *span);
    if (fits) {
      filed = file(launch, pattern, *span);
    } else {
      misfits_.push_back({launch, pattern, *span, tracer_.now()});
    }
  }
  return true;
}

std::optional<ReplaySampler::Repeat> ReplaySampler::file_misfit(bool is_last) {
  constexpr double longest_wait = 2;
  if (misfits_.empty()) return std::nullopt;
  const Misfit misfit = misfits_.front();
  const std::shared_ptr<const ReplayPattern>& next = misfit.launch.layout->history().pattern();
  if (next == misfit.pattern && !is_last && tracer_.now() - misfit.found < longest_wait) return std::nullopt;
  misfits_.pop_front();
  const auto distance = [&](const ReplayPattern& from) {
    return std::abs(from.seconds() - misfit.span.seconds);
  };
  const bool is_like_next = next && next->has_nodes_of(*misfit.pattern) &&
                            (next->fits(misfit.span) || distance(*next) < distance(*misfit.pattern));
  return file(misfit.launch, is_like_next ? next : misfit.pattern, misfit.span);
}

ReplaySampler::Repeat ReplaySampler::file(const Launch& launch, std::shared_ptr<const ReplayPattern> pattern,
                                          ReplayPattern::Span span) {
  launch.stats->add_repeat(*pattern, span, launch.correlation);
  launch.layout->graph().replays.add_untraced();
  return {launch.correlation, std::move(pattern)};
}

void ReplaySampler::give_up() {
  for (const Launch& launch : launches_) {
    launch.layout->history().interrupt();
    launch.layout->history().learn(nullptr);
  }
  launches_.clear();
  recordings_.clear();
}

void ReplaySampler::forget(CUcontext context) {
  if (timer_.forget(context)) give_up();
}

}  // namespace flopstat
