#include "simulation.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <utility>

#include "analysis/report_builder.hpp"
#include "output/stats_export.hpp"

namespace flopstat::test {
namespace {

constexpr double h100_resident_threads = 132 * 2048;
constexpr double unknown_rate = 777;  // tensor operations in an active cycle

std::map<std::string, double> metric_values(const Chip& chip, const Launch& launch) {
  std::map<std::string, double> values;
  Counts left = launch.counts;
  left[Counter::nanoseconds] = (launch.seconds * 1e9) + 1300;
  if (!explains_activity(chip))
    left[Counter::tensor_activity] = amount(launch.counts, Group::tensor) / unknown_rate;
  for (const Pass& pass : chip.passes) {
    for (const Metric& metric : pass) {
      const double value = std::exchange(left[metric.counter], 0);
      values[metric.name] += value;
      if (explains_activity(chip) && group_of(metric.counter) == Group::tensor) {
        values["sm__pipe_tensor_cycles_active.sum"] +=
            value / (metric.ops_per_activity > 0 ? metric.ops_per_activity : unknown_rate);
      }
    }
  }
  return values;
}

}  // namespace

Launch fma_launch(double ffma, double seconds) {
  Launch launch;
  launch.counts[Counter::ffma] = ffma;
  launch.counts[Counter::l2_bytes] = 1000;
  launch.seconds = seconds;
  return launch;
}

Simulation::Simulation(bool replayable, BudgetLimit limit, const Chip& chip)
    : chip_(chip),
      replayable_(replayable),
      stats_(&chip_, h100_resident_threads),
      budget_(limit),
      sampler_(ReplayMode::automatic, chip_, *this, delays_) {}

LaunchGroup& Simulation::launch_group_of(const Launch& launch) {
  Kernel*& kernel = kernels_[launch.kernel];
  if (kernel == nullptr) kernel = &stats_.add_kernel(launch.kernel, launch.code);
  if (has_probes_) kernel->probing.state = KernelProbing::State::no_arithmetic;
  Words arguments = launch.arguments;
  return stats_.launch_group_of(*kernel, launch.geometry, arguments, launch.call ? &*launch.call : nullptr);
}

void Simulation::tick() {
  if (clock_ < next_tick_) return;
  collect_times();
  sampler_.release_idle_counters();
  next_tick_ = clock_ + 0.2;
}

void Simulation::launch(const Launch& launch, int times) {
  for (int time = 0; time < times; ++time) {
    tick();
    LaunchGroup& launch_group = launch_group_of(launch);
    const Action action =
        sampler_.passes_through(launch_group) ? Action::trace : sampler_.decide(launch_group, {});
    ASSERT_EQ(batch_open_, action == Action::count);
    if (batch_open_) {
      run_counted(launch, config_.value_or(CounterConfig{}));
    } else if (action == Action::trial) {
      undelivered_.push_back({&launch_group, clock_, launch.seconds});
      on_trial_ = &launch;
      trial_end_ = clock_ + launch.seconds;
    } else {
      run_traced(launch_group, launch);
    }
    if (action != Action::trace) sampler_.after_launch(launch_group, action, true);
    clock_ = std::max(clock_, trial_end_);
    truth_ += launch.counts;
    true_seconds_ += launch.seconds;
  }
}

void Simulation::launch_graph(std::span<const Launch> nodes, int times) {
  std::vector<GraphLayout::Node> twins;
  Launch whole{.seconds = 0};
  for (const Launch& node : nodes) {
    twins.push_back({&launch_group_of(node), node.geometry, static_cast<std::uint32_t>(twins.size())});
    whole.counts += node.counts;
    whole.seconds += node.seconds;
  }
  const GraphLayout layout = GraphLayout::make(stats_, twins).value_or(GraphLayout());
  for (int time = 0; time < times; ++time) {
    tick();
    sampler_.stop_counting();
    if (persistent_ != Persistent::none) {
      layout.graph().has_news = true;
      EXPECT_FALSE(sampler_.pass_for_nodes(layout.graph())) << "unrolling needs an idle GPU";
    }
    ++layout.graph().submitted;
    const Action action = graph_sampler_.decide(layout.graph(), [&] { sampler_.stop(); });
    if (action == Action::count) {
      run_counted(whole, config_.value_or(CounterConfig{}));
      samples_.back().seconds.reset();
    } else {
      undelivered_.push_back({&layout.graph().replays, clock_, whole.seconds});
      for (std::uint32_t id = 0; id < nodes.size(); ++id)
        run_traced(*layout.find(nodes[id].kernel, nodes[id].geometry, id), nodes[id]);
    }
    graph_sampler_.after_launch(layout.graph(), action, true);
    truth_ += whole.counts;
    true_seconds_ += whole.seconds;
  }
}

void Simulation::run_traced(LaunchGroup& launch_group, const Launch& launch) {
  undelivered_.push_back({&launch_group, clock_, launch.seconds});
  clock_ += launch.seconds;
}

void Simulation::run_counted(const Launch& launch, CounterConfig config) {
  ++counted_launches_;
  passes_read_ |= config.passes;
  const bool patched = (config.passes & just(instruction_pass)) != 0;
  const int hardware_passes = std::popcount(config.passes) - (patched ? 1 : 0);
  clock_ += (patched ? 1e-4 + (11 * launch.seconds) : 0) + (hardware_passes * (1e-3 + launch.seconds));
  if (config.replay) clock_ += 0.01 + (0.011 * std::popcount(config.passes));
  const std::map<std::string, double> values = metric_values(chip_, launch);
  const auto value_of = [&](const std::string& name) { return values.at(name); };
  samples_.push_back(make_sample(chip_, config.passes, value_of).value_or(Sample{}));
  EXPECT_LE(samples_.size(), config.capacity());
}

bool Simulation::wait_until_idle(double timeout) {
  const bool idle = persistent_ == Persistent::none && trial_end_ <= clock_ + timeout;
  clock_ = idle ? std::max(clock_, trial_end_) : clock_ + timeout;
  return idle;
}

bool Simulation::launch_again(bool counted) {
  EXPECT_TRUE(counted);
  undelivered_.pop_back();
  run_counted(*on_trial_, config_.value_or(CounterConfig{}));
  return true;
}

double Simulation::backlog() {
  if (persistent_ != Persistent::on_this_thread) return 0;
  double seconds = 0;
  for (const Traced& run : undelivered_) seconds += run.seconds;
  return seconds;
}

void Simulation::collect_times() {
  if (persistent_ == Persistent::on_this_thread) return;
  for (const Traced& run : std::exchange(undelivered_, {}))
    stats_.add_time(*run.launch_group, run.start, run.seconds);
  stats_.digest();
}

std::optional<SkipReason> Simulation::replay_hazard() {
  return replayable_ ? std::nullopt : std::optional(SkipReason::many_streams);
}

Opening Simulation::open_batch(CounterConfig config) {
  EXPECT_TRUE(!config_ || config_ == config) << "a profiler object takes one config";
  EXPECT_TRUE(config.replay || std::has_single_bit(config.passes));
  if (!config_) {
    ++configs_;
    clock_ += 0.2;
  }
  if (!config.replay) clock_ += config.passes == just(instruction_pass) ? 0.002 : 0.044;
  config_ = config;
  batch_open_ = true;
  return Opening::opened;
}

std::optional<std::vector<Sample>> Simulation::close_batch(std::size_t launches) {
  EXPECT_EQ(launches, samples_.size());
  batch_open_ = false;
  return std::exchange(samples_, {});
}

void Simulation::end_config() {
  clock_ += 0.02;
  config_.reset();
}

Report Simulation::report(Grouping grouping) {
  sampler_.stop();
  collect_times();
  Profile profile;
  profile.process.seconds = clock_;
  profile.process.complete = true;
  export_stats(stats_, {}, profile);
  records_ = profile.work.size();
  const Job job;
  ReportBuilder builder(job, grouping);
  builder.add(Process(std::move(profile)));
  return std::move(builder).finish();
}

}  // namespace flopstat::test
