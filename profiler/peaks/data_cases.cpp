#include "peaks/catalog.hpp"
#include "peaks/ceilings.hpp"

namespace flopstat {
namespace {

using kernels::Access;
using kernels::Cache;
using kernels::Direction;
using kernels::HostMemory;
using Make = decltype(Case::make);

Case dram_case(const std::string& case_name, std::string about, Access access) {
  return {.name = case_name,
          .section = Section::memory,
          .about = std::move(about),
          .unit = "B/s",
          .make = [=](const Setup& setup) { return kernels::dram(access, setup.largest_array_bytes); },
          .ceiling =
              [](const Setup& setup, double /*clock_hz*/) {
                return setup.gpu.dram_ceiling > 0 ? std::optional(setup.gpu.dram_ceiling) : std::nullopt;
              },
          .datasheet = "dram",
          .counting = access == Access::memset ? Counting::not_checked : Counting::none,
          .stands_for = case_name};
}

Case cache_case(const std::string& case_name, std::string about, Cache cache) {
  return {.name = case_name,
          .section = Section::memory,
          .about = std::move(about),
          .unit = "B/s",
          .make = [=](const Setup&) { return kernels::cache_read(cache); },
          .ceiling =
              [=](const Setup& setup, double clock_hz) {
                return cache == Cache::l2 ? std::nullopt
                                          : ceiling(Hardware::of(setup.gpu), clock_hz, Pipe::l1_bytes);
              },
          .counting = Counting::none,
          .stands_for = case_name};
}

std::optional<double> link_ceiling(const Setup& setup, double /*clock_hz*/) {
  return setup.monitor && setup.gpu.on_pcie ? setup.monitor->link_ceiling() : std::nullopt;
}

Case link_case(std::string case_name, std::string about, Make make) {
  return {std::move(case_name), Section::transfer, std::move(about), "B/s", std::move(make), link_ceiling};
}

Case latency_case(std::string case_name, std::string about, Make make) {
  return {std::move(case_name), Section::latency, std::move(about), "s", std::move(make)};
}

// Calls `add` with a name and a description for each direction and kind of host memory.
template <class Add>
void for_each_transfer(const Add& add) {
  for (const Direction direction : {Direction::to_device, Direction::to_host}) {
    for (const HostMemory memory : {HostMemory::pinned, HostMemory::pageable}) {
      const bool up = direction == Direction::to_device;
      const std::string kind = memory == HostMemory::pinned ? "pinned" : "pageable";
      add((up ? "h2d_" : "d2h_") + kind, (up ? "from " : "to ") + kind + " host memory", direction, memory);
    }
  }
}

void add_transfers(std::vector<Case>& cases) {
  for_each_transfer([&](const std::string& way, const std::string& about, Direction direction,
                        HostMemory memory) {
    cases.push_back(link_case(way, "copies of 64 MiB " + about,
                              [=](const Setup&) { return kernels::transfer_bandwidth(direction, memory); }));
    cases.back().stands_for = way;
  });
  cases.push_back({"peer_copy", Section::transfer, "copies to the next GPU that it can reach", "B/s",
                   [](const Setup& setup) { return kernels::peer_copy(setup.gpu, setup.peers); }});
  const auto streaming = [](kernels::FileAccess access) {
    return [=](const Setup& setup) { return kernels::file_stream(setup.file, access); };
  };
  cases.push_back(link_case("file_direct", "a file to the GPU, from its storage",
                            streaming(kernels::FileAccess::direct)));
  cases.push_back(link_case("file_cached", "a file to the GPU, from the page cache",
                            streaming(kernels::FileAccess::cached)));
}

void add_latencies(std::vector<Case>& cases) {
  for_each_transfer([&](const std::string& way, const std::string& about, Direction direction,
                        HostMemory memory) {
    cases.push_back(latency_case(way + "_wait", "16 bytes " + about + ", waited for",
                                 [=](const Setup&) { return kernels::transfer_latency(direction, memory); }));
  });
  using enum kernels::Launching;
  const auto launching = [](kernels::Launching how) {
    return [=](const Setup&) { return kernels::empty_launches(how); };
  };
  cases.push_back(latency_case("launch_queued", "an empty kernel, queued behind others", launching(queued)));
  cases.push_back(latency_case("launch_wait", "an empty kernel, waited for", launching(synchronised)));
  cases.push_back(latency_case("launch_graph", "an empty kernel in a graph of 100", launching(in_graph)));

  const auto add_lock_step = [&](const char* case_name, const char* about, kernels::BetweenBarriers work) {
    const auto make = [=](const Setup& setup) { return kernels::lock_step(setup.together, work); };
    cases.emplace_back(latency_case(case_name, about, make)).spans_gpus = true;
  };
  add_lock_step("all_barrier", "a barrier of one host thread for each GPU",
                kernels::BetweenBarriers::nothing);
  add_lock_step("all_launch_wait", "each thread launches and waits, then a barrier",
                kernels::BetweenBarriers::launch_and_wait);
}

}  // namespace

std::vector<Case> data_cases() {
  std::vector<Case> cases = {
      dram_case("dram_read", "reading device memory", Access::read),
      dram_case("dram_write", "writing it", Access::write),
      dram_case("dram_copy", "copying it: bytes read plus bytes written", Access::copy),
      dram_case("dram_memset", "cudaMemset", Access::memset),
      cache_case("l2_read", "reading what L2 holds", Cache::l2),
      cache_case("l1_read", "reading what L1 holds", Cache::l1),
      cache_case("shared_read", "reading shared memory", Cache::shared)};
  add_transfers(cases);
  add_latencies(cases);
  return cases;
}

}  // namespace flopstat
