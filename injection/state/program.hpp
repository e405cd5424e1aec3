#pragma once

#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "cuda/api.hpp"
#include "host/log.hpp"
#include "host/thread_watch.hpp"
#include "sass/catalog.hpp"
#include "state/copy_gate.hpp"
#include "state/cubin_store.hpp"
#include "state/launch_ranges.hpp"
#include "state/memory_map.hpp"
#include "state/selection.hpp"
#include "state/timers.hpp"

namespace flopstat {

// What the hooks have seen the program do. All but the atomics, `code`, `cubins` and `copies` are guarded by
// the session's lock.
struct Program {
  // A per-thread default stream has the same handle in every thread.
  using Capture = std::pair<CUstream, std::thread::id>;

  explicit Program(Filters filters) : selection(std::move(filters)) {}

  Selection selection;
  LaunchRanges ranges{selection};
  CodeCatalog code;
  CubinStore cubins;
  MemoryMap memory;
  ThreadWatch threads;
  Timers timers;
  CopyGate copies;
  std::set<CUstream> streams;
  std::set<Capture> captures;
  std::map<CUgraphNode, std::vector<CUgraph>> conditional_bodies;  // the driver tells them only once
  // The program may hold pointers to these nodes' arguments. Null among them stands for all.
  std::set<CUgraphNode> nodes_read;
  std::atomic<int> contexts = 0;
  std::map<int, int> primary_context_holders;  // by device
  std::atomic<bool> has_green_contexts = false;
  std::atomic<bool> memory_is_saved = false;  // for a trial run, perhaps long ago
  std::atomic<std::uint64_t> module_unloads = 0;
  std::atomic<std::uint64_t> attribute_changes = 0;  // of any kernel
  // Launches that have passed our entry hook and not yet returned would fall into a batch opened now.
  std::atomic<std::uint64_t> calls_entered = 0;
  std::atomic<std::uint64_t> calls_returned = 0;
  bool is_under_torch_profiler = false;
  bool counters_were_taken = false;  // by another process
  std::vector<std::string> notes;

  // No launch is under way. It stays so only while the gate is closed.
  [[nodiscard]] bool is_quiet() const {
    const std::uint64_t returned = calls_returned;
    return returned == calls_entered;
  }

  void note(std::string text) {
    if (std::ranges::count(notes, text) > 0) return;
    log_line("note: ", text);
    notes.push_back(std::move(text));
  }
};

}  // namespace flopstat
