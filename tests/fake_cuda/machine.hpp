// The state that the fake libcuda and libcupti share.
// They behave as docs/internals/cupti.md says the real ones do, and
// abort with a message where the real ones would hang or crash.
//
//   FAKE_FAIL=function[:n]   that function fails, from its nth call on
//   FAKE_TRAP=name           denied, busy, no_ranges, nan, mps, full, no_records, zero_times, unknown_chip,
//                            second_subscriber, absurd_node_times, renumbered_nodes, reversed_edges,
//                            cooperative_nodes, preempted, slow_init, starved_flush, real_time, watchdog,
//                            slow_counters, slow_reads, miscounting_probes, newer_cupti, newer_calls, or
//                            racy_cupti
//   FAKE_CHIP=name           in place of GH100; FAKE_NAME is the GPU's name, and FAKE_LINK=nvlink its link
//   FAKE_LISTED=metric...    CUPTI lists these too, and with FAKE_UNLISTED=text none that holds the text
//   FAKE_REFUSED=text        it refuses those that hold it; FAKE_TWO_PASSES and FAKE_NAN spoil them otherwise
//   FAKE_LOG=file            each run of a kernel appends its name
//   FAKE_EPOCHS=file         each epoch appends the number of launches before it
//   FAKE_GPU=n               which GPU device 0 is
//   FAKE_COUNTERS=file       processes that name one file share one GPU's counters
#pragma once

#include <cuda.h>
#include <cupti.h>
#include <cupti_profiler_target.h>

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "work.hpp"

// NOLINTBEGIN(readability-identifier-naming): cuda.h names these
struct CUmod_st {
  std::uint32_t id;
  CUcontext context;
  int constant = 0;                         // its one __constant__ variable
  std::map<std::string, std::string> code;  // by kernel, if it was loaded from memory
};

struct CUlib_st {
  std::string path;  // of its cubin
  CUmodule module = nullptr;
};
// NOLINTEND(readability-identifier-naming)

namespace fake {

// Of calls that CUPTI 13.5 knows, and our headers do not.
inline constexpr CUpti_CallbackId node_get_params_id = 841;
inline constexpr CUpti_CallbackId recapture_id = 846;
inline constexpr CUpti_CallbackId add_node_v3_id = 863;

using Sums = std::vector<double Work::*>;

struct Function {
  std::string name;
  CUlibrary library = nullptr;
  bool lazy = false;             // a CUkernel, whose module loads on first use
  CUmodule module = nullptr;     // once it is loaded
  Function* kernel = nullptr;    // in the CUfunction of a CUkernel, which is another handle
  Function* function = nullptr;  // the other way round
  Sums sums;                     // of a probed copy
  std::map<CUfunction_attribute, int> attributes = {
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 48 << 10}};

  [[nodiscard]] bool is_copy() const { return name.ends_with("_flopstat_probed"); }
};

void load(Function& function);
// The same for both of a kernel's handles.
Function& function_of(const void* handle);
CUfunction function_handle(Function& function);

struct Run {
  Function* function;
  CUstream stream;
  std::array<unsigned, 2> size;  // blocks and threads
  Work work;
  std::uint32_t correlation = 0;
  bool traced = false;
  bool is_slowed = false;  // by tracing; that of copies slows a graph's kernels too
  std::uint64_t node = 0;  // its id, in a graph
  int device = 0;
  CUcontext context = nullptr;
  CUdeviceptr sums = 0;  // a probed copy's last argument

  // As the driver does, it copies the arguments.
  void set_kernel(CUfunction handle, void** arguments, void** extra);
};

using Values = std::map<std::string, double>;

struct Profiler {
  std::vector<std::string> metrics;
  CUpti_ProfilerReplayMode mode = CUPTI_Replay_INVALID;
  bool user_ranges = false;
  bool in_range = false;
  std::size_t max_ranges = 0;
  bool spoiled = false;  // gives NaN
  bool started = false;
  bool has_replayed = false;    // a launch of the program's own
  bool holds_counters = false;  // from its first start
  std::vector<Values> collected;
  std::vector<Values> decoded;
};

extern thread_local CUcontext pushed_context;
extern thread_local int pushes;

std::uint64_t nanoseconds_now();

struct Copy {
  CUpti_ActivityMemcpyKind kind;
  std::uint64_t bytes;
  std::uint32_t correlation;
  CUstream stream = nullptr;
  std::uint64_t nanoseconds = 1000;
  std::uint64_t end = nanoseconds_now();
};

struct Machine {
  std::recursive_mutex mutex;
  std::atomic<int> pid = 0;
  std::atomic<std::uint32_t> last_correlation = 0;
  std::atomic<CUcontext> context = nullptr;  // current in every thread of the program
  std::map<CUcontext, int> devices;          // of each live context
  std::map<int, int> primary_context_holders;
  std::uint64_t launches = 0;
  int counted_launches = 0;
  int checkpoints = 0;                      // each takes half of the GPU's memory
  std::atomic<int> launches_under_way = 0;  // with the trap racy_cupti
  bool faulted = false;
  bool initialized = false;  // until cuInit has ended, no callback comes and the profiler cannot start
  bool finalized = false;

  CUpti_CallbackFunc callback = nullptr;
  void* callback_data = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> enabled_callbacks;

  bool tracing = false;
  std::map<std::uint64_t, std::uint32_t> last_traced;  // the correlation, by node
  std::map<std::pair<std::uint64_t, std::uint32_t>, std::uint64_t> overwritten_ends;
  bool tracing_memsets = false;
  bool tracing_copies = false;
  std::vector<CUpti_ActivityKernel9> records;
  std::set<std::string> names;  // records point into these
  std::deque<Run> unfinished;
  std::uint64_t gpu_time = 0;
  std::uint64_t latest_start = 0;
  std::atomic<std::uint64_t> driver_busy_until = 0;
  std::atomic<bool> timestamps_on_host = false;
  std::map<CUstream, std::vector<Run>> captures;
  bool capture_invalidated = false;
  std::map<CUdeviceptr, std::pair<std::size_t, CUcontext>> allocations;  // with their bytes
  std::map<CUstream, CUcontext> streams;
  std::vector<int*> pinned;
  std::map<CUstream, unsigned> green_streams;  // with their multiprocessors
  std::atomic<bool> has_copier = false;
  std::map<CUcontext, Profiler*> profilers;

  [[nodiscard]] CUcontext current() const { return pushes == 0 ? context.load() : pushed_context; }
  // The current context's, or null.
  Profiler*& profiler() { return profilers[current()]; }

  void submit(Run run);
  // Finishes what can finish, and says whether that is everything.
  bool advance();
  // Gives each kernel that waits a record without times, and none later.
  void record_unfinished();
  // Of a copy that has just ended.
  void record_copy(const Copy& copy);
  void run_copy_node(CUstream stream, std::uint32_t correlation);
  void notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void notify_resource(CUpti_CallbackId id, void* descriptor);
};

extern thread_local bool in_resource_callback;
extern thread_local int calls_entered;  // over 1 in a call that a callback makes

Machine& machine();
bool fails(const char* function);
// For a function that the program calls too.
bool fails_for_flopstat(const char* function);
bool trap(const std::string& name);
[[noreturn]] void die(const std::string& reason);
inline std::uint32_t id_of(CUstream stream) {
  return static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(stream));
}
// Dies unless those bytes are in one allocation of a live context.
void* device_memory(CUdeviceptr address, std::size_t bytes);
// Kernels end at once, except with the trap real_time.
bool gpu_has_reached(std::uint64_t nanoseconds);
// For a call that holds the mutex.
void let_other_threads_run(int milliseconds);
// A load, a free or a pageable copy waits for the queued work, and other threads' calls may wait for it.
// Call both without the mutex.
void occupy_driver();
void wait_for_driver();
// A cubin whose one kernel may do anything but wait.
std::string made_up_cubin(const std::string& name);
std::size_t passes_for(const std::vector<std::string>& metrics);

}  // namespace fake

// Begins a call that FAKE_FAIL can fail.
#define FAKE_CALL(error)                    \
  fake::Machine& state = fake::machine();   \
  const std::scoped_lock lock(state.mutex); \
  if (fake::fails(__func__)) return error
