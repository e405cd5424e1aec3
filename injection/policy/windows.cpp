#include "policy/windows.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace flopstat {

bool Windows::settle() {
  if (gpu_.wait_until_idle(0)) return true;
  // Work of unknown length gets twice the patience each time, until that has plainly been wasted.
  constexpr int patient_tries = 5;
  const bool is_patient = failed_settles_ < patient_tries;
  const double patience = is_patient ? 0.05 * (1 << failed_settles_) : 0.001;
  const double start = gpu_.now();
  const double backlog = gpu_.backlog();  // which flushes, and so can take long
  const double flushed = gpu_.now();
  // If nothing has ended since the last try, the backlog may be long done, and its records held back.
  const bool is_stuck = !is_patient && ledger_.gpu_seconds() == gpu_seconds_at_failure_;
  const double timeout = patience + (is_stuck ? 0 : 2 * backlog);
  if (hold(std::clamp(budget_.left(gpu_.now()), 0.0, timeout))) return true;
  charge(start, flushed);
  ++failed_settles_;
  gpu_seconds_at_failure_ = ledger_.gpu_seconds();
  return false;
}

bool Windows::hold(double timeout) {
  const double start = gpu_.now();
  // A wait that succeeds is spent on the program's own work.
  if (gpu_.wait_until_idle(timeout)) return true;
  charge(start, gpu_.now());
  return false;
}

bool Windows::open(Epoch epoch) {
  close();
  if (epoch_ != epoch) end_epoch();
  if (unavailable()) return false;
  const double start = gpu_.now();
  const bool new_epoch = !std::exchange(epoch_, epoch);
  const Opening opening = gpu_.open_window(epoch);
  last_used_ = gpu_.now();
  charge(start, last_used_);
  open_ = opening == Opening::opened;
  broken_ = opening == Opening::failed;
  if (opening == Opening::taken) turns_.refused(last_used_);
  if (open_ && new_epoch) turns_.granted(last_used_);
  if (!open_) end_epoch();
  return open_;
}

// At a collective all ranks wait for one that pauses. They make the same launches, so pauses that come only
// at launch 8, 10, 12, 14, 16, 20, 24... overlap, and are few however many ranks there are. Ranks that share
// a GPU cannot pause together.
bool Windows::may_pause_at(std::uint64_t launch) const {
  constexpr int significant_bits = 3;
  return !budget_.is_shared_with_ranks() || turns_.have_been_refused() ||
         static_cast<int>(std::bit_width(launch)) - std::countr_zero(launch) <= significant_bits;
}

void Windows::end_launch(Kind& kind, bool succeeded) {
  const double end = gpu_.now();
  last_used_ = end;
  if (succeeded) counted_.push_back({&kind, launch_start_});
  if (epoch_ && counted_.size() == epoch_->capacity()) close();
  // The kernel would have run once anyway.
  const double own_seconds = succeeded ? kind.successor().last_seconds.value_or(0) : 0;
  charge(launch_start_ + own_seconds, end);
}

void Windows::close() {
  if (!open_) return;
  open_ = false;
  const double start = gpu_.now();
  std::optional<std::vector<Sample>> samples = gpu_.close_window(counted_.size());
  for (std::size_t i = 0; i < counted_.size(); ++i) {
    if (samples) {
      ledger_.add_sample(*counted_[i].kind, counted_[i].start, std::move((*samples)[i]));
    } else {
      counted_[i].kind->add_lost();
    }
  }
  counted_.clear();
  ledger_.digest();
  if (!samples) {
    broken_ = true;
    gpu_.end_epoch();
    epoch_.reset();
  }
  charge(start, gpu_.now());
}

void Windows::end_epoch() {
  close();
  if (!epoch_) return;
  const double start = gpu_.now();
  gpu_.end_epoch();
  charge(start, gpu_.now());
  epoch_.reset();
}

void Windows::charge(double start, double end) {
  if (end <= start) return;
  budget_.charge(end - start);
  ledger_.add_pause(start, end - start);
  if (replaying()) replay_seconds_ += end - start;
}

}  // namespace flopstat
