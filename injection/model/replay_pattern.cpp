#include "model/replay_pattern.hpp"

#include <algorithm>
#include <bit>

#include "model/hash.hpp"

namespace flopstat {

void ReplayPattern::add(const Node& node) {
  nodes_.push_back(node);
  nodes_hash_ += mix(0, std::bit_cast<std::uintptr_t>(node.launch_group));
  if (!node.seconds) {
    spoil();
    return;
  }
  extend(node.start, *node.seconds);
  if (bursts_.empty() || node.start > bursts_.back().end) bursts_.push_back({node.start, node.start, busy_});
  Burst& burst = bursts_.back();
  burst.end = std::max(burst.end, node.start + *node.seconds);
  busy_ = burst.busy_before + (burst.end - burst.start);
}

void ReplayPattern::add(const Copy& copy) {
  copies_.push_back(copy);
  nodes_hash_ += mix(static_cast<std::uint64_t>(copy.route), static_cast<std::uint64_t>(copy.bytes));
  if (copy.seconds) extend(copy.start, *copy.seconds);
}

void ReplayPattern::extend(double start, double seconds) {
  start_ = std::min(start_, start);
  end_ = std::max(end_, start + seconds);
}

bool ReplayPattern::is_worth_repeating() const {
  return !is_spoilt_ && busy_ <= longest_costly_kernel * static_cast<double>(nodes_.size());
}

bool ReplayPattern::fits(Span span) const {
  constexpr double most_tracing_a_node = 1e-6;
  constexpr double longest_latency = 20e-6;
  return span.seconds >= (0.95 * busy_) - (most_tracing_a_node * static_cast<double>(nodes_.size())) &&
         span.seconds - span.launching <= (1.05 * seconds()) + longest_latency;
}

ReplayPattern::Placing ReplayPattern::place_in(Span span) const {
  // The rest of a span that fits is the launch's latency.
  const double own = fits(span) ? std::min(span.seconds, seconds()) : span.seconds;
  const double busy_scale = own > seconds() ? own / seconds() : std::min(own / busy_, 1.0);
  const double idle = seconds() - busy_;
  return {span.end - own, own, busy_scale, idle > 0 ? std::max(own - (busy_scale * busy_), 0.0) / idle : 0};
}

double ReplayPattern::time_in(const Placing& placing, double time) const {
  const auto later = std::ranges::upper_bound(bursts_, time, {}, &Burst::start);
  double busy = 0;
  if (later != bursts_.begin()) {
    const Burst& burst = *(later - 1);
    busy = burst.busy_before + (std::min(time, burst.end) - burst.start);
  }
  return placing.start + (busy * placing.busy_scale) + ((time - start_ - busy) * placing.idle_scale);
}

}  // namespace flopstat
