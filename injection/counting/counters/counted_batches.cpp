#include "counting/counters/counted_batches.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "counting/counters/costs.hpp"
#include "host/log.hpp"
#include "model/needs.hpp"

namespace flopstat {

bool CountedBatches::poll() {
  const bool idle = gpu_.wait_until_idle(0);
  clock_.saw_gpu(idle, gpu_.now());
  if (idle) clean_up();
  return idle;
}

bool CountedBatches::wait_for_idle() {
  if (poll()) return true;
  // Work of unknown length gets twice the patience each time, until that has plainly been wasted.
  constexpr int patient_tries = 5;
  const bool is_patient = failed_waits_ < patient_tries;
  const double patience = is_patient ? 0.05 * (1 << failed_waits_) : 0.001;
  const double start = gpu_.now();
  const double backlog = gpu_.backlog();  // which flushes, and so can take long
  clock_.charge(start, gpu_.now(), Delay::wait);
  // If nothing has ended since the last try, the backlog may be long done, and its records held back.
  const bool is_stuck = !is_patient && stats_.gpu_seconds() == gpu_seconds_at_failure_;
  const double timeout = patience + (is_stuck ? 0 : 2 * backlog);
  if (hold(std::clamp(budget_.left(gpu_.now()), 0.0, timeout), Delay::pause)) return true;
  ++failed_waits_;
  gpu_seconds_at_failure_ = stats_.gpu_seconds();
  return false;
}

bool CountedBatches::hold(double timeout, Delay in_vain) {
  const double start = gpu_.now();
  const bool idle = gpu_.wait_until_idle(timeout);
  const double end = gpu_.now();
  clock_.charge(start, end, idle ? Delay::wait : in_vain);
  clock_.saw_gpu(idle, end);
  if (idle) clean_up();
  return idle;
}

double CountedBatches::longest_to_patch() const {
  return std::min(budget_.left(gpu_.now()), gpu_.watchdog_seconds()) / cost::worst_slowdown;
}

bool CountedBatches::open(CounterConfig config) {
  close();
  if (config_ != config) end_config();
  if (unavailable() || is_refused(config)) return false;
  const double start = gpu_.now();
  const bool new_config = !std::exchange(config_, config);
  const Opening opening = gpu_.open_batch(config);
  last_used_ = gpu_.now();
  charge(start, last_used_);
  open_ = opening == Opening::opened;
  broken_ = opening == Opening::failed && !is_refused(config);
  if (opening == Opening::taken) backoff_.refused(last_used_);
  if (open_ && new_config) backoff_.granted(last_used_);
  if (new_config) {
    log_line(open_ ? "took" : "could not take", " the counters for passes ", config.passes,
             config.replay ? ", with replay" : "", "; ", budget_.left(last_used_), " s of the budget left");
  }
  if (!open_) end_config();
  return open_;
}

// At a collective all ranks wait for one that pauses. They make the same launches, so pauses that come only
// at launch 8, 10, 12, 14, 16, 20, 24... overlap, and are few however many ranks there are. Ranks that share
// a GPU cannot pause together.
bool CountedBatches::may_pause_at(std::uint64_t launch) const {
  constexpr int significant_bits = 3;
  return !budget_.is_shared_with_ranks() || backoff_.have_been_refused() ||
         static_cast<int>(std::bit_width(launch)) - std::countr_zero(launch) <= significant_bits;
}

void CountedBatches::end_launch(LaunchGroup& launch_group, bool succeeded, bool is_repeat) {
  const Counted launch{&launch_group, launch_start_, gpu_.now(), is_repeat};
  last_used_ = launch.end;
  clock_.skip(launch.start, launch.end);
  if (!succeeded) {
    charge(launch.start, launch.end);
    return;
  }
  log_line("counted: ", launch_group.kernel().symbol);
  counted_.emplace_back(launch).number = launch_group.successor().schedule.launches;
  if (!reads_durations()) charge_launch(launch, std::nullopt);
  if (config_ && counted_.size() == config_->capacity()) close();
}

bool CountedBatches::reads_durations() const { return config_ && config_->passes != just(instruction_pass); }

// The kernel would have run once anyway.
void CountedBatches::charge_launch(const Counted& launch, std::optional<double> seconds) {
  constexpr double longest_to_patch_code = 0.1;
  const double own =
      launch.is_repeat ? 0 : seconds.value_or(launch.launch_group->successor().last_seconds.value_or(0));
  // Beyond any slowdown, the kernel itself has grown, and its part is unknown.
  const bool has_grown = !seconds && !launch.is_repeat &&
                         launch.end - launch.start > longest_to_patch_code + (cost::worst_slowdown * own);
  clock_.charge(launch.start + own, launch.end, has_grown ? Delay::pause : Delay::idle_pause);
  if (replaying()) replay_seconds_ += std::max(launch.end - launch.start - own, 0.0);
}

void CountedBatches::file(const Counted& launch, Sample sample) {
  if (const auto first = sample.passes.find(memory_pass); first != sample.passes.end())
    first->second.search = tensor_search(launch.launch_group->successor(), *stats_.chip());
  stats_.add_sample(*launch.launch_group, launch.start, std::move(sample), launch.number);
}

void CountedBatches::close() {
  if (!open_) return;
  open_ = false;
  const double start = gpu_.now();
  clock_.saw_gpu(true, start);  // each launch in a batch blocks
  std::optional<std::vector<Sample>> samples = gpu_.close_batch(counted_.size());
  for (std::size_t i = 0; i < counted_.size(); ++i) {
    if (reads_durations()) charge_launch(counted_[i], samples ? (*samples)[i].seconds : std::nullopt);
    if (samples) {
      file(counted_[i], std::move((*samples)[i]));
    } else {
      counted_[i].launch_group->add_lost();
    }
  }
  counted_.clear();
  stats_.digest();
  if (!samples) {
    broken_ = !is_refused(config_.value_or(CounterConfig{}));
    gpu_.end_config();
    config_.reset();
  }
  charge(start, gpu_.now());
}

void CountedBatches::end_config() {
  close();
  clean_up();
  if (!config_) return;
  const double start = gpu_.now();
  gpu_.end_config();
  charge(start, gpu_.now());
  config_.reset();
}

void CountedBatches::end_config_when_idle() {
  close();
  config_.reset();
  has_leftovers_ = true;
}

void CountedBatches::clean_up() {
  if (!std::exchange(has_leftovers_, false)) return;
  const double start = gpu_.now();
  gpu_.end_config();
  charge(start, gpu_.now());
}

void CountedBatches::charge(double start, double end) {
  // Outside a hook, the program's threads may have run on.
  clock_.charge(start, end, clock_.in_hook() ? Delay::idle_pause : Delay::pause);
  if (replaying()) replay_seconds_ += std::max(end - start, 0.0);
}

}  // namespace flopstat
