#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "counting/calls/open_call.hpp"
#include "cuda/launch_call.hpp"
#include "model/key_table.hpp"
#include "state/memory_map.hpp"

namespace flopstat {

class Context;
class DeviceStats;

// The launches that one thread may make again without asking the sources of counts.
class DecisionCache {
 public:
  // What tells launches apart, besides their arguments.
  struct Site {
    CUcontext context;
    const LaunchCall& call;
    std::uint64_t library_call;  // see Call::key; 0 for none
    RangeId range;
  };

  // How to read the arguments that tell a site's launches apart.
  struct Arguments {
    bool matter = true;
    std::span<const std::size_t> sizes;
    std::span<const std::uint32_t> ignored;
  };

  struct Decided {
    Context* context = nullptr;
    DeviceStats* stats = nullptr;
    LaunchGroup* filed_under = nullptr;  // null if the launch was not selected
    double* left_out_seconds = nullptr;
    OpenCall::Launch in_call;
    std::uint32_t launches_left = 0;
    std::uint16_t probe_one_in = 0;  // 0 for never; it never falls until the next revision
    bool adds_threads = false;       // its launch group stands for several sizes
    bool draws_stacks = false;       // only some of its launches need theirs read
  };

  // Forgets everything, unless the revision is that of the last call.
  void keep_only(std::uint64_t revision);
  // Null if there is none.
  Decided* find(const Site& site, const MemoryMap& memory);
  void add(const Site& site, const Arguments& arguments, const MemoryMap& memory, const Decided& decided);

 private:
  // Places in `sizes_` and `ignored_`.
  struct Layout {
    std::uint32_t first_size = 0;
    std::uint32_t first_ignored = 0;
    std::uint16_t sizes = 0;
    std::uint16_t ignored = 0;
    bool matter = true;
  };

  struct Kept {
    // Where the next launch was looked up last time. A step's other work has long since put that out of the
    // CPU's caches, so it is fetched ahead.
    std::array<const void*, 2> next{};
    Decided decided;
  };

  void clear();
  std::uint64_t hash_arguments(const LaunchCall& call, const Layout& layout, const MemoryMap& memory);

  std::uint64_t revision_ = 0;
  KeyTable<Layout, 4096> layouts_;
  KeyTable<Kept, 4096> decided_;
  Kept* latest_ = nullptr;
  std::vector<std::size_t> sizes_;
  std::vector<std::uint32_t> ignored_;
  Words words_;  // kept for its capacity
};

}  // namespace flopstat
