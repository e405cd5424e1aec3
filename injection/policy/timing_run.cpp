#include "policy/timing_run.hpp"

#include <algorithm>

namespace flopstat {

bool TimingRun::passes_through(Kind& kind) {
  ++kind.schedule.launches;
  const Kernel& kernel = kind.kernel();
  return !kernel.code.polls || kernel.never_counted || kind.schedule.rehearsed || deferred(kind);
}

Treatment TimingRun::decide(Kind& kind, std::optional<Obstacle> obstacle) {
  if (obstacle) return defer(kind, *obstacle);
  return windows_.settle() ? Treatment::rehearse : defer(kind, Obstacle::gpu_busy);
}

void TimingRun::after_launch(Kind& kind, Treatment treatment, bool succeeded) {
  if (treatment != Treatment::rehearse || !succeeded) return;
  // There may be no second launch, so this one gets all the patience that can be spared.
  if (windows_.hold(std::max(shortest_hold, budget_.left(gpu_.now()) / 4))) {
    kind.successor().schedule.rehearsed = true;
    kind.successor().obstacle = Obstacle::unmatched;
    return;
  }
  kind.kernel().never_counted = Obstacle::waits;
  note_(
      "A kernel did not end while its thread was held, and its time may include that wait. If it is only "
      "long, raise --budget.");
}

}  // namespace flopstat
