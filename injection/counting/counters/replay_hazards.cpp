#include "counting/counters/replay_hazards.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "state/rdma.hpp"

#include "host/thread_id.hpp"

namespace flopstat {
namespace {

// Replay copies all memory. With 3 GiB that adds 10 ms to a launch; with 43 GiB, which spills to the host, 5
// s.
constexpr std::uint64_t most_bytes_replayed = std::uint64_t{8} << 30U;

// Where the GPU can use memory from malloc, replay does not restore it, and would apply each update twice.
bool points_to_pageable_memory(const Api& api, const Words& arguments) {
  const auto page_size = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  for (std::size_t word = 0; word + 1 < arguments.size(); word += 2) {
    const std::uint64_t address = MemoryMap::pointer_at(arguments, word);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel only checks that the page is mapped
    void* page = reinterpret_cast<void*>(address / page_size * page_size);
    unsigned char resident = 0;
    if (mincore(page, 1, &resident) != 0) continue;
    unsigned type = 0;
    if (api.cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) != CUDA_SUCCESS)
      return true;
  }
  return false;
}

// No other stream exists on which a later kernel could run beside this one.
bool has_one_stream(const Program& program, const LaunchCall& call) {
  if (program.contexts > 1) return false;
  if (call.stream == CU_STREAM_PER_THREAD && thread_id() != getpid()) return false;
  return program.streams.size() == program.streams.count(call.stream);
}

bool has_host_visible_memory(const Program& program) {
  return program.memory.bytes(MemoryType::pinned) > 0 || program.memory.bytes(MemoryType::managed) > 0 ||
         program.code.has_managed_variables();
}

}  // namespace

bool can_be_signalled(const Program& program, const LaunchCall& call) {
  return program.memory.is_shared() || has_host_visible_memory(program) || !has_one_stream(program, call);
}

std::optional<SkipReason> replay_hazard(const Api& api, const Program& program, const Device& device,
                                        const LaunchCall& call, const Words& arguments) {
  const MemoryMap& memory = program.memory;
  if (memory.is_shared()) return SkipReason::shared_memory;
  if (!has_one_stream(program, call)) return SkipReason::many_streams;
  if (memory.total_bytes() > std::min(most_bytes_replayed, device.memory_bytes / 2))
    return SkipReason::large_memory;
  if (has_host_visible_memory(program) && program.threads.others_have_run()) return SkipReason::host_memory;
  if (device.reads_pageable_memory && points_to_pageable_memory(api, arguments))
    return SkipReason::host_memory;
  return has_rdma_device() ? std::optional(SkipReason::shared_memory) : std::nullopt;
}

}  // namespace flopstat
