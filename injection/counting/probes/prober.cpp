#include "counting/probes/prober.hpp"

#include <bit>
#include <chrono>
#include <thread>

#include "sass/refusal.hpp"

namespace flopstat {
namespace {

using State = KernelProbing::State;

void refuse(Kernel& kernel, std::string reason) {
  log_line("not probed (", reason, "): ", kernel.symbol);
  kernel.probing = {.refusal = std::move(reason)};
}

}  // namespace

void Prober::prepare(const KernelTable::Entry& entry) {
  Kernel& kernel = *entry.kernel;
  try {
    auto found = copies_.find(&kernel);
    if (found == copies_.end()) {
      // Its blocks may wait for each other, and with more registers fewer would fit.
      const KernelCopy copy(api_, program_.cubins, entry.function, kernel.symbol,
                            {.may_take_registers = !kernel.code.waits && !kernel.code.repeats_grid_barrier,
                             .with_other_instructions = kernel.probing.lacks_integers});
      if (copy.code().argument_offsets.size() != entry.argument_sizes.size())
        throw sass::Refusal("has other arguments than its cubin says");
      kernel.probing.counts_integers = copy.code().counts_other_instructions;
      if (!copy.has_arithmetic()) {
        kernel.probing.state = State::no_arithmetic;
        return;
      }
      kernel.probing.is_steered = copy.code().is_steered_by_memory;
      found = copies_.emplace(&kernel, Candidate{copy}).first;
    }
    Candidate& candidate = found->second;
    if (std::has_single_bit(++candidate.calls))
      host_.when_idle(!sums_, [&] { load(kernel, candidate.copy); });
  } catch (const sass::Refusal& refusal) {
    refuse(kernel, refusal.what());
  } catch (const CudaError& error) {
    refuse(kernel, std::string("has a copy that could not be loaded (") + error.what() + ")");
  }
}

void Prober::load(Kernel& kernel, KernelCopy& copy) {
  if (lacks_memory_) throw CudaError("there is no buffer for its sums");
  if (!sums_) {
    lacks_memory_ = true;  // each try would leak what it had got
    SumsBuffer sums(api_);
    host_.own_stream_made(sums.stream());
    sums_.emplace(std::move(sums));
    lacks_memory_ = false;
  }
  copy.load();
  kernel.probing.state = State::has_copy;
  kernel.probing.source = copy.code().source;
  log_line("probed", copy.code().takes_registers ? ", with more registers" : "",
           kernel.probing.is_steered ? ", steered by memory" : "", ": ", kernel.symbol);
}

KernelCopy* Prober::copy_of(const Kernel& kernel) {
  return kernel.probing.state == State::has_copy ? &copies_.at(&kernel).copy : nullptr;
}

bool Prober::wants(LaunchGroup& launch_group, bool is_timed) {
  constexpr std::size_t kept_for_first_launches = SumsBuffer::slots / 4;
  if (launch_group.kernel().probing.state != State::has_copy || !sums_) return false;
  if (probes_all_) return sums_->free_slots() > 0;
  if (!choice_.wants(launch_group, is_timed)) return false;
  return sums_->free_slots() >
         (launch_group.successor().probing.submitted == 0 ? 0 : kept_for_first_launches);
}

ProbedLaunch* Prober::probe(LaunchGroup& launch_group, const LaunchCall& call, Replacement& replacement) {
  KernelCopy* const copy = copy_of(launch_group.kernel());
  if (copy == nullptr || !sums_) return nullptr;
  if (!copy->can_run(call, program_.attribute_changes)) {
    if (launch_group.kernel().probing.repeats == 0 && copy->code().takes_registers)
      refuse(launch_group.kernel(), "leaves no register free");
    return nullptr;
  }
  Pending& pending = pending_.emplace_back(Pending{{&launch_group}, sums_->take(), copy});
  pending.sums = sums_->address(pending.slot);
  if (!copy->list_arguments(call, &pending.sums, pending.arguments) ||
      !copy->update_constants(call.stream, [&](std::size_t bytes) { host_.own_copy_made(bytes); })) {
    pending.launch.state = ProbedLaunch::State::failed;
    return nullptr;
  }
  replacement = {copy->function(), pending.arguments.data()};
  ++launch_group.successor().probing.submitted;
  if (&launch_group != &launch_group.successor()) ++launch_group.probing.submitted;
  return &pending.launch;
}

std::optional<CUdeviceptr> Prober::sums_for_nodes(LaunchGroup& launch_group, const Kernel& kernel) {
  const KernelCopy& copy = copies_.at(&kernel).copy;
  auto found = nodes_.find({&launch_group, &copy});
  if (!sums_) return std::nullopt;
  if (found == nodes_.end()) {
    if (nodes_.size() >= SumsBuffer::slots / 2 || sums_->free_slots() == 0) return std::nullopt;
    found = nodes_.emplace(std::pair(&launch_group, &copy), Nodes{sums_->take(), {}}).first;
    launch_group.node_sums->kernels.push_back(&kernel.probing);
  }
  return sums_->address(found->second.slot);
}

std::optional<Prober::NodeProbe> Prober::probe_node(LaunchGroup& launch_group) {
  const KernelCopy* const copy = copy_of(launch_group.kernel());
  // An executable that is not launched again keeps its slots, so half are left to ordinary launches.
  if (copy == nullptr || !sums_ || sums_->free_slots() <= SumsBuffer::slots / 2) return std::nullopt;
  Pending& pending = pending_.emplace_back(Pending{{&launch_group}, sums_->take(), copy});
  return NodeProbe{&pending.launch, pending.slot, sums_->address(pending.slot)};
}

void Prober::submit_node(const NodeProbe& probe, std::uint32_t correlation, bool is_given) {
  if (!is_given || !sums_) {
    probe.launch->state = ProbedLaunch::State::failed;
    return;
  }
  sums_->share(probe.slot);
  ++probe.launch->launch_group->successor().probing.submitted;
  stats_.probed_replays().expect_node(correlation, *probe.launch);
}

void Prober::release_node(const NodeProbe& probe) {
  if (sums_) sums_->give_back(probe.slot);
}

bool Prober::begin_read() {
  if (!sums_) return false;
  std::optional<SumsBuffer::Slot> last;
  std::erase_if(pending_, [&](Pending& each) {
    using enum ProbedLaunch::State;
    if (each.launch.state == failed) sums_->give_back(each.slot);
    each.is_in_read = each.launch.state == ended;
    if (each.is_in_read) last = std::max(last.value_or(0), each.slot);
    // One that is lost keeps its slot and its arguments: it may yet run, or still be in the driver.
    return each.launch.state == failed;
  });
  for (auto& [key, nodes] : nodes_) {
    const NodeSums& sums = *key.first->node_sums;
    const bool has_news = sums.launches > nodes.launches_read || nodes.lead > 0;
    nodes.launches_in_read = has_news ? std::optional(sums.launches) : std::nullopt;
    if (nodes.launches_in_read) last = std::max(last.value_or(0), nodes.slot);
  }
  return last && sums_->begin_read(*last);
}

void Prober::end_read() {
  if (!sums_) return;
  std::erase_if(pending_, [&](const Pending& each) {
    if (!each.is_in_read) return false;
    stats_.add_probed(each.launch, sums_->gained(each.slot, each.copy->code().counters));
    sums_->give_back(each.slot);
    return true;
  });
  for (auto& [key, nodes] : nodes_) {
    if (!nodes.launches_in_read) continue;
    NodeSums& sums = *key.first->node_sums;
    sums.counts += sums_->gained(nodes.slot, key.second->code().counters);
    sums.counted = nodes.launches_read = *nodes.launches_in_read;
    sums.lead = nodes.lead = stats_.probed_replays().share_without_records();
  }
}

void Prober::collect(double patience) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(patience);
  // A read that an earlier call left does not cover what has ended since.
  for (int reads = is_reading_ ? 2 : 1; reads > 0; --reads) {
    if (!is_reading_ && !begin_read()) return;
    is_reading_ = true;
    CUresult status = CUDA_ERROR_NOT_READY;
    while (sums_ && (status = sums_->read_status()) == CUDA_ERROR_NOT_READY) {
      if (std::chrono::steady_clock::now() > deadline) return;
      std::this_thread::yield();
    }
    is_reading_ = false;
    if (status != CUDA_SUCCESS) return;
    end_read();
  }
}

void Prober::give_up() {
  std::erase_if(pending_, [&](const Pending& each) {
    if (each.launch.state == ProbedLaunch::State::ended) stats_.add_probed(each.launch, std::nullopt);
    return each.launch.state == ProbedLaunch::State::ended;
  });
}

}  // namespace flopstat
