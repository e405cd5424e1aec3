#include "model/timeline.hpp"

#include <algorithm>
#include <cmath>

namespace flopstat {

double Timeline::width_for(double run_seconds) {
  double width = 0x1p-10;  // a power of two, so that bin edges are exact
  while (width * max_bins <= run_seconds) width *= 2;
  return width;
}

void Timeline::add(double start, double seconds, double share) {
  start = std::max(start, 0.0);
  if (start + seconds >= width_ * max_bins) widen_to(width_for(start + seconds));
  const auto last = static_cast<std::size_t>((start + seconds) / width_);
  if (bins_.size() <= last) bins_.resize(last + 1);
  for (auto bin = static_cast<std::size_t>(start / width_); bin < last; ++bin) {
    const double inside = (static_cast<double>(bin + 1) * width_) - start;
    bins_[bin] += inside * share;
    start += inside;
    seconds -= inside;
  }
  bins_[last] += std::max(seconds, 0.0) * share;
}

void Timeline::merge(const Timeline& other) {
  Timeline same_width = other;
  same_width.widen_to(width_);
  widen_to(other.width_);
  bins_.resize(std::max(bins_.size(), same_width.bins_.size()));
  for (std::size_t bin = 0; bin < same_width.bins_.size(); ++bin) bins_[bin] += same_width.bins_[bin];
}

std::vector<double> Timeline::bins(double run_seconds) const {
  const double width = width_for(run_seconds);
  std::vector<double> result(static_cast<std::size_t>(run_seconds / width) + 1);
  for (std::size_t bin = 0; bin < bins_.size(); ++bin) {
    const auto target = static_cast<std::size_t>(static_cast<double>(bin) * width_ / width);
    result[std::min(target, result.size() - 1)] += bins_[bin];
  }
  return result;
}

void Timeline::widen_to(double width) {
  while (width_ < width) {
    std::vector<double> wider((bins_.size() + 1) / 2);
    for (std::size_t bin = 0; bin < bins_.size(); ++bin) wider[bin / 2] += bins_[bin];
    bins_ = std::move(wider);
    width_ *= 2;
  }
}

void BusyTime::add(double start, double seconds, double share) {
  constexpr std::size_t remembered = 1 << 16;
  const double end = start + seconds;
  if (recent_.empty() || start > recent_.back().end) {
    timeline_.add(start, seconds, share);
    recent_.push_back({start, end});
  } else {
    const auto first = std::ranges::lower_bound(recent_, start, {}, &Interval::end);
    auto last = first;
    Interval joined{start, end};
    double covered = start;
    for (; last != recent_.end() && last->start <= end; ++last) {
      if (last->start > covered) timeline_.add(covered, last->start - covered, share);
      covered = std::max(covered, last->end);
      joined = {std::min(joined.start, last->start), std::max(joined.end, last->end)};
    }
    if (end > covered) timeline_.add(covered, end - covered, share);
    recent_.insert(recent_.erase(first, last), joined);
  }
  if (recent_.size() > remembered) recent_.pop_front();
}

}  // namespace flopstat
