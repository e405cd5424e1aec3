#include "machine.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>
#include <thread>
#include <utility>

#include "probes.hpp"

namespace fake {
namespace {

constexpr double counter_overhead = 1.3e-6;
constexpr double tracing_overhead_per_wave = 1e-7;
constexpr double resident_threads = 132 * 2048;

bool patches(const std::string& metric) { return metric.starts_with("sm__sass"); }

// nvcc loads a constant with HFMA2, which both the half counter and the tensor pipe see.
Values counters_of(const Run& run, bool tracing) {
  const Work& work = run.work;
  const double scale = work.data->scale;
  const double phantom = run.function->name == "plain" || run.function->name == "tensor" ? 32 : 0;
  const double counted = tracing ? 0 : scale;
  const std::string instruction = "sm__sass_thread_inst_executed_op_";
  return {{instruction + "ffma_pred_on.sum", work.ffma * counted},
          {instruction + "dfma_pred_on.sum", work.dfma * counted},
          {instruction + "hfma_pred_on.sum", (work.hfma + phantom) * counted},
          {instruction + "integer_pred_on.sum", 96 * counted},
          {"sm__thread_inst_executed_pipe_xu_pred_on.sum", 32 * scale},
          {"sm__ops_path_tensor_op_hgmma_src_bf16_dst_fp32.sum", work.tensor_bf16 * scale},
          {"sm__ops_path_tensor_src_bf16_dst_fp32.sum", work.tensor_bf16 * scale},
          {"sm__inst_executed_pipe_tensor.sum",
           (((work.tensor_bf16 / 4096) + (work.tensor_fp64 / 512)) * scale) + (phantom / 32)},
          {"sm__ops_path_tensor_src_fp64.sum", work.tensor_fp64 * scale},
          {"sm__inst_executed_pipe_tensor_op_hmma_type_hfma2.sum", phantom / 32},
          {"sm__pipe_tensor_cycles_active.sum",
           (((work.tensor_bf16 / 1024) + (work.tensor_fp64 / 64)) * scale) + (phantom / 16)},
          {"dram__bytes_read.sum", 3000 * scale},
          {"dram__bytes_write.sum", 1000 * scale},
          {"dram__bytes_op_read.sum", 3000 * scale},
          {"dram__bytes_op_write.sum", 1000 * scale},
          {"lts__d_sectors_fill_sysmem.sum", 3000 * scale / 32},
          {"lts__t_sectors_aperture_sysmem_op_write.sum", 1000 * scale / 32},
          {"lts__t_bytes.sum", 9000 * scale},
          {"gpu__time_duration.sum", ((work.seconds * scale) + counter_overhead) * 1e9}};
}

void execute(const Run& run) {
  ++run.work.data->runs;
  if (run.function->is_copy()) add_to_sums(run);
  if (run.function->name.starts_with("reads_constant"))
    run.work.data->constants += run.function->module->constant;
  machine().faulted |= run.work.faults != 0;
  if (run.work.releases != 0) std::atomic_ref(run.work.data->released) = 1;
  if (const char* log = std::getenv("FAKE_LOG"))
    std::ofstream(log, std::ios::app) << run.function->name << '\n';
  if (run.function->name == "prints") std::puts("greeting 1");
}

double seconds_of(const Run& run) {
  return run.work.seconds * run.work.data->scale * (run.function->is_copy() ? probe_slowdown : 1);
}

void pass_untraced(Machine& state, const Run& run) {
  state.gpu_time = std::max(state.gpu_time, nanoseconds_now()) +
                   static_cast<std::uint64_t>(std::llround(seconds_of(run) * 1e9));
}

// An untraced node still writes its end where it did when it was last traced.
void follow_node(Machine& state, const Run& run) {
  if (run.traced) {
    state.last_traced[run.node] = run.correlation;
  } else if (const auto last = state.last_traced.find(run.node); last != state.last_traced.end()) {
    state.overwritten_ends[*last] =
        std::max(state.gpu_time, nanoseconds_now()) + static_cast<std::uint64_t>(run.work.seconds * 1e9);
  }
}

void record(Machine& state, const Run& run, bool has_ended = true) {
  if (run.node != 0) follow_node(state, run);
  if (run.is_slowed && trap("slow_tracing"))
    state.gpu_time = std::max(state.gpu_time, nanoseconds_now()) + 800;
  if (!run.traced || trap("no_records")) return;
  const double waves = std::floor(1.0 * run.size[0] * run.size[1] / resident_threads);
  const double seconds = seconds_of(run) + (waves * tracing_overhead_per_wave);
  const std::uint64_t gpu_time_before = state.gpu_time;
  CUpti_ActivityKernel9 kernel{};
  kernel.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  if (has_ended && !trap("zero_times")) {
    kernel.start = std::max(state.gpu_time, nanoseconds_now());
    kernel.end = state.gpu_time = kernel.start + static_cast<std::uint64_t>(std::llround(seconds * 1e9));
  }
  const std::uint64_t start_before = std::exchange(state.latest_start, std::uint64_t{kernel.start});
  if (run.work.early != 0 && start_before != 0 && kernel.start == gpu_time_before)
    kernel.start = start_before + 1000;
  kernel.streamId = id_of(run.stream);
  kernel.correlationId = run.correlation;
  kernel.deviceId = static_cast<std::uint32_t>(run.device);
  kernel.graphId = static_cast<std::uint32_t>(run.node >> 32U);
  kernel.graphNodeId = run.node + (run.node != 0 && trap("renumbered_nodes") ? 1000 : 0);
  if (run.node != 0 && run.correlation % 8 == 0 && trap("absurd_node_times")) kernel.end += 900'000'000;
  if (run.correlation % 100 == 0 && trap("preempted")) kernel.end = state.gpu_time += 2'000'000;
  kernel.name = state.names.insert(run.function->name).first->c_str();
  kernel.gridX = static_cast<int>(run.size[0]);
  kernel.blockX = static_cast<int>(run.size[1]);
  kernel.gridY = kernel.gridZ = kernel.blockY = kernel.blockZ = 1;
  state.records.push_back(kernel);
}

// Each pass but the last is undone, along with whatever else wrote to pinned memory meanwhile.
void replay_extra_passes(Machine& state, const Run& run) {
  for (std::size_t pass = 1; pass < passes_for(state.profiler()->metrics); ++pass) {
    const Data saved = *run.work.data;
    std::vector<int> pinned;
    pinned.reserve(state.pinned.size());
    for (int* word : state.pinned) pinned.push_back(std::atomic_ref(*word));
    execute(run);
    if (!pinned.empty() || state.has_copier) let_other_threads_run(20);
    *run.work.data = saved;
    for (std::size_t i = 0; i < pinned.size(); ++i) std::atomic_ref(*state.pinned[i]).store(pinned[i]);
  }
}

}  // namespace

void Run::set_kernel(CUfunction handle, void** arguments, void** extra) {
  function = &function_of(handle);
  load(*function);
  work = *static_cast<const Work*>(arguments != nullptr ? arguments[0] : extra[1]);
  if (work.data == nullptr) die("arguments were used after their node had freed them");
  if (!function->is_copy()) return;
  if (arguments == nullptr) die("a copy was given the original's buffer of arguments");
  sums = *static_cast<const CUdeviceptr*>(arguments[1]);
}

void Machine::submit(Run run) {
  Profiler* const counting = profiler();
  ++launches;
  if (run.context == nullptr) run.context = current();  // a node keeps its own
  run.device = devices[current()];
  run.traced = tracing && (counting == nullptr || !counting->has_replayed);
  run.is_slowed = run.traced || (run.node != 0 && tracing_copies);
  if (counting == nullptr || !counting->started) {
    unfinished.push_back(run);
    advance();
    return;
  }
  if (run.function->is_copy()) die("a probed copy was launched in a counting window");
  if (run.node != 0 && (!counting->in_range || std::ranges::any_of(counting->metrics, patches)))
    die("a graph was launched in a window for kernels");
  if (!advance() || (run.work.waits != 0 && std::atomic_ref(run.work.data->released) == 0))
    die("a counted launch blocked for ever");
  if (trap("watchdog") && run.work.seconds > 0.05 && std::ranges::any_of(counting->metrics, patches))
    die("the watchdog ended a patched kernel");
  ++counted_launches;
  if (counting->mode == CUPTI_KernelReplay) {
    counting->has_replayed |= calls_entered == 1;
    replay_extra_passes(*this, run);
  }
  execute(run);
  std::this_thread::sleep_for(std::chrono::duration<double>(run.work.seconds * run.work.data->scale));
  if (!trap("no_ranges") && !faulted) {
    if (!counting->user_ranges) counting->collected.emplace_back();
    for (const auto& [metric, value] : counters_of(run, tracing)) counting->collected.back()[metric] += value;
  }
  if (std::ranges::any_of(counting->metrics, patches)) run.work.seconds *= 10;
  record(*this, run);
}

bool Machine::advance() {
  for (bool progress = true; progress;) {
    progress = false;
    std::set<CUstream> blocked;
    std::erase_if(unfinished, [&](const Run& run) {
      if (run.work.waits != 0 && std::atomic_ref(run.work.data->released) == 0) blocked.insert(run.stream);
      if (blocked.contains(run.stream)) return false;
      if (trap("gaps")) gpu_time = std::max(gpu_time, nanoseconds_now()) + 1500;
      execute(run);
      record(*this, run);
      if (!run.traced) pass_untraced(*this, run);
      progress = true;
      return true;
    });
  }
  return unfinished.empty();
}

void Machine::record_unfinished() {
  for (Run& run : unfinished) {
    record(*this, run, false);
    run.traced = false;
  }
}

void Machine::record_copy(const Copy& copy) {
  if (!tracing_copies) return;
  const CUpti_ActivityMemcpy5 record{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                     .copyKind = static_cast<std::uint8_t>(copy.kind),
                                     .bytes = copy.bytes,
                                     .start = copy.end - copy.nanoseconds,
                                     .end = copy.end,
                                     .streamId = id_of(copy.stream),
                                     .correlationId = copy.correlation};
  std::memcpy(&records.emplace_back(), &record, sizeof record);
}

// It has a record only while kernels are traced.
void Machine::run_copy_node(CUstream stream, std::uint32_t correlation) {
  constexpr std::uint64_t nanoseconds = 30'000;
  gpu_time = std::max(gpu_time, nanoseconds_now()) + nanoseconds;
  if (tracing)
    record_copy({CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, 4096, correlation, stream, nanoseconds, gpu_time});
}

void Machine::notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  std::unique_lock lock(mutex);
  if (!initialized || !enabled_callbacks.contains({domain, id})) return;
  lock.unlock();
  callback(callback_data, domain, id, data);
}

thread_local CUcontext pushed_context = nullptr;
thread_local int pushes = 0;
thread_local bool in_resource_callback = false;
thread_local int calls_entered = 0;

void Machine::notify_resource(CUpti_CallbackId id, void* descriptor) {
  CUpti_ResourceData resource{};
  resource.context = context;
  resource.resourceDescriptor = descriptor;
  in_resource_callback = true;
  notify(CUPTI_CB_DOMAIN_RESOURCE, id, &resource);
  in_resource_callback = false;
}

Function& function_of(const void* handle) {
  auto* function = static_cast<Function*>(const_cast<void*>(handle));
  return function->kernel != nullptr ? *function->kernel : *function;
}

CUfunction function_handle(Function& function) {
  if (function.lazy && function.function == nullptr) function.function = new Function{.kernel = &function};
  return reinterpret_cast<CUfunction>(function.lazy ? function.function : &function);
}

Machine& machine() {
  static auto* const state = new Machine;
  return *state;
}

bool fails(const char* function) {
  static int calls = 0;
  if (machine().finalized && std::string_view(function).starts_with("cupti"))
    die("CUPTI was used after its end");
  const char* setting = std::getenv("FAKE_FAIL");
  const std::string chosen = setting != nullptr ? setting : "";
  const std::size_t colon = chosen.find(':');
  if (chosen.substr(0, colon) != function) return false;
  if (++calls < (colon == std::string::npos ? 1 : std::stoi(chosen.substr(colon + 1)))) return false;
  std::cerr << "fake: failed " << function << '\n';
  return true;
}

bool fails_for_flopstat(const char* function) { return calls_entered > 1 && fails(function); }

bool trap(const std::string& name) {
  const char* setting = std::getenv("FAKE_TRAP");
  return setting != nullptr && name == setting;
}

void die(const std::string& reason) {
  std::cerr << "fake: " << reason << '\n';
  std::abort();
}

std::uint64_t nanoseconds_now() {
  return static_cast<std::uint64_t>(
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
}

bool gpu_has_reached(std::uint64_t nanoseconds) {
  return !trap("real_time") || nanoseconds <= nanoseconds_now();
}

void let_other_threads_run(int milliseconds) {
  machine().mutex.unlock();
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  machine().mutex.lock();
}

void occupy_driver() {
  {
    const std::scoped_lock lock(machine().mutex);
    machine().driver_busy_until = machine().gpu_time;
  }
  wait_for_driver();
}

void wait_for_driver() {
  while (!gpu_has_reached(machine().driver_busy_until))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

std::size_t passes_for(const std::vector<std::string>& metrics) {
  const auto count = [&](const auto& test) {
    return static_cast<std::size_t>(std::ranges::count_if(metrics, test));
  };
  const std::size_t patched = count(patches);
  const std::size_t tensor = count([](const std::string& name) { return name.starts_with("sm__ops_path"); });
  const std::size_t hardware = patched == metrics.size() ? 0 : std::max<std::size_t>(1, (tensor + 2) / 3);
  return (patched > 0 ? 1 : 0) + hardware;
}

}  // namespace fake
