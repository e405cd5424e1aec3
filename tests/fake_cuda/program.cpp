// A CUDA program for the fake driver. Each argument is one step, such as "launch kernel=plain times=30
// ffma=500". With "on=NAME", a thread of that name takes it. CUDA starts at the first step that needs it. At
// the end it prints how often its kernels changed memory.
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <csignal>
#include <functional>
#include <iostream>
#include <map>
#include <optional>
#include <thread>
#include <vector>

#include "barrier.hpp"
#include "call_steps.hpp"
#include "event_steps.hpp"
#include "graph_steps.hpp"
#include "range_steps.hpp"
#include "worker.hpp"

namespace {

CUresult launch_by(const std::string& api, CUfunction function, CUlaunchConfig config, fake::Work work) {
  std::array<void*, 1> arguments = {&work};
  std::size_t size = sizeof work;
  std::array<void*, 5> extra = {CU_LAUNCH_PARAM_BUFFER_POINTER, &work, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                                CU_LAUNCH_PARAM_END};
  const bool per_thread = api.ends_with("_ptsz");
  const auto with_sizes = [&](auto launch, auto... rest) {
    return launch(function, config.gridDimX, 1, 1, config.blockDimX, 1, 1, config.sharedMemBytes,
                  config.hStream, rest...);
  };
  if (api == "legacy") return fake_legacy_launch(function, arguments.data());
  if (api == "buffer") return with_sizes(cuLaunchKernel, nullptr, extra.data());
  if (api.starts_with("ex"))
    return (per_thread ? cuLaunchKernelEx_ptsz : cuLaunchKernelEx)(&config, function, arguments.data(),
                                                                   nullptr);
  if (api.starts_with("cooperative")) {
    return with_sizes(per_thread ? cuLaunchCooperativeKernel_ptsz : cuLaunchCooperativeKernel,
                      arguments.data());
  }
  return with_sizes(per_thread ? cuLaunchKernel_ptsz : cuLaunchKernel, arguments.data(), nullptr);
}

class Program {
 public:
  Program() {
    cuInit(0);
    cuDevicePrimaryCtxRetain(&contexts_.emplace_back(), 0);
    data_ = allocate(sizeof(fake::Data));
  }

  void run(const Step& step) {
    const std::map<std::string, std::function<void()>> verbs = {
        {"launch", [&] { launch(step); }},
        {"stream", [&] { cuStreamCreate(&streams_.emplace_back(), 0); }},
        {"allocate", [&] { allocate(step.number<std::size_t>("gib", 0) << 30U); }},
        {"pin", [&] { cuMemHostAlloc(&pinned_, sizeof(int), 0); }},
        {"open_ipc", [&] { cuIpcOpenMemHandle(reinterpret_cast<CUdeviceptr*>(&data_), {}, 0); }},
        {"use_malloc", [&] { data_ = &pageable_; }},
        {"map", [&] { map(step); }},
        {"register_rdma", [&] { cuPointerSetAttribute(nullptr, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, 0); }},
        {"green_stream", [&] { streams_.push_back(fake_green_stream(step.number("multiprocessors", 16U))); }},
        {"loader", [&] { start_loader(static_cast<int*>(pinned_), write_word); }},
        {"copier", [&] { start_loader(&data_->copied, fake_copy_word); }},
        {"retain_context", [&] { cuDevicePrimaryCtxRetain(contexts_.data(), 0); }},
        {"release_context", [] { cuDevicePrimaryCtxRelease(0); }},
        {"quick_exit", [&] { std::quick_exit(step.number("status", 0)); }},
        {"scale", [&] { data_->scale = step.number("by", 1.0); }},
        {"release", [&] { std::atomic_ref(data_->released) = step.number("to", 1); }},
        {"wait", fake_wait},
        {"sync", cuCtxSynchronize},
        {"read_back", [] { cuMemcpyDtoH(nullptr, 0, 0); }},
        {"reset", [&] { reset(); }},
        {"reuse_handle", [&] { fake_reuse_handle(function(Step("launch lazy=0")), "other"); }},
        {"constant", [&] { fake_set_constant(library(step), step.number("to", 0)); }},
        {"start", [] { fake_switch_profiler(true); }},
        {"stop", [] { fake_switch_profiler(false); }},
        {"runtime", [&] { fake_runtime_launches(step.number("times", 1)); }},
        {"no_code", [&] { fake_runtime_launch_without_code(step.number("loads", 0) != 0); }},
        {"traps", [] { feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW); }},
        {"fork", [&] { fork_and_exit(step.number("exec", 0) != 0); }},
        {"context", [&] { contexts_.push_back(fake_create_context(step.number("device", 0))); }},
        {"use", [&] { cuCtxSetCurrent(contexts_.at(step.number<std::size_t>("context", 0))); }},
        {"join", [&] { background_.clear(); }},
        {"barrier", [&] { barrier_.wait(step.number("ranks", 1)); }},
        {"copy", [&] { copy(step); }},
        {"keep_copying", [&] { background_.emplace_back(keep_copying, step.number("times", 1)); }},
        {"idle", [&] { fake_idle(1000 * step.number<std::uint64_t>("us", 0)); }},
        {"take_records", fake_take_records},
        {"finalize", fake_finalize_cupti},
        {"ready", [] { std::cout << "ready 1\n"
                                 << std::flush; }},
        {"_exit", [&] { _exit(step.number("status", 0)); }},
        {"chdir", [] { std::cout << "chdir " << chdir("/") << '\n'; }},
        {"sleep", [&] { std::this_thread::sleep_for(std::chrono::milliseconds(step.number("ms", 0))); }},
        {"exit", [&] { std::exit(step.number("status", 0)); }},
        {"raise", [&] { static_cast<void>(std::raise(step.number("signal", SIGKILL))); }},
    };
    if (verbs.contains(step.verb)) {
      verbs.at(step.verb)();
    } else if (!events_.run(step) && !CallSteps::run(step, [&](const Step& each) { launch(each); })) {
      graphs_.run(step, streams_.at(1));
    }
  }

  void finish() {
    loader_ = {};
    events_.finish();
    std::cout << "runs " << data_->runs << "\nundone " << undone_ << '\n';
    if (data_->constants != 0) std::cout << "constants " << data_->constants << '\n';
  }

 private:
  static fake::Data* allocate(std::size_t bytes) {
    fake::Data* data = nullptr;
    cuMemAlloc(reinterpret_cast<CUdeviceptr*>(&data), bytes);
    return data;
  }

  static void fork_and_exit(bool exec) {
    const pid_t child = fork();
    if (child == 0 && exec) execlp("sh", "sh", "-c", "exit 7", nullptr);
    if (child == 0) std::exit(7);
    int status = 0;
    waitpid(child, &status, 0);
    std::cout << "child " << WEXITSTATUS(status) << '\n';
  }

  static void copy(const Step& step) {
    const bool to_host = step.number("to_host", 0) != 0;
    if (step.number("queued", 0) != 0) {
      fake_queue_copy(to_host, step.number<std::uint64_t>("bytes", 0),
                      1000 * step.number<std::uint64_t>("us", 1));
      return;
    }
    fake_copy(to_host || step.number("within", 0) != 0 ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
              to_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE, step.number<std::uint64_t>("bytes", 0),
              1000 * step.number<std::uint64_t>("us", 1));
  }

  static void keep_copying(int times) {
    for (int time = 0; time < times; ++time) {
      fake_copy(CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE, 1, 1000);
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
  }

  // "module" names a cubin of tests/data. Without it, each kernel has a module to itself.
  CUlibrary library(const Step& step) {
    const auto open = [](const std::string& sample) {
      return fake_open_library((CUBIN_FOLDER "/" + sample + ".90a.cubin").c_str());
    };
    if (step.number("readable", 1) == 0) return fake_open_library("");
    if (!step.settings.contains("module"))
      return open(step.number("linked", 0) != 0 ? "linked_samples" : "code_samples");
    CUlibrary& shared = libraries_[step.text("module", "")];
    if (shared == nullptr) shared = open(step.text("module", ""));
    return shared;
  }

  CUfunction function(const Step& step) {
    const std::string name = step.text("kernel", "plain");
    CUfunction& handle = functions_[{step.text("module", ""), name}];
    if (handle != nullptr) return handle;
    if (step.number("lazy", 1) != 0) {
      cuLibraryGetKernel(reinterpret_cast<CUkernel*>(&handle), library(step), name.c_str());
    } else {
      handle = fake_load_function(library(step), name.c_str());
    }
    return handle;
  }

  void launch(const Step& step) {
    CUfunction kernel = function(step);
    if (step.settings.contains("shared"))
      cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, step.number("shared", 0));
    CUlaunchConfig config{};
    config.gridDimX = step.number("blocks", 1U);
    config.blockDimX = step.number("threads", 32U);
    config.gridDimY = config.gridDimZ = config.blockDimY = config.blockDimZ = 1;
    config.sharedMemBytes = step.number("shared", 0U);
    config.hStream = streams_.at(step.number<std::size_t>("stream", 0));
    const auto launch_all = [=, this] {
      fake::Work work{data_,
                      step.number("us", 100.0) * 1e-6,
                      step.number("ffma", 0.0),
                      step.number("dfma", 0.0),
                      step.number("hfma", 0.0),
                      step.number("bf16", 0.0),
                      step.number("fp64", 0.0),
                      0,
                      step.number("waits", 0),
                      step.number("releases", 0),
                      step.number("faults", 0),
                      step.number("early", 0)};
      const auto start = std::chrono::steady_clock::now();
      for (int time = 0; time < step.number("times", 1); ++time) {
        std::this_thread::sleep_until(start +
                                      (time * std::chrono::milliseconds(step.number("period_ms", 0))));
        work.seed += step.number("seeds", 0U);
        launch_by(step.text("api", "plain"), kernel, config, work);
        std::this_thread::sleep_for(std::chrono::milliseconds(step.number("gap_ms", 0)));
      }
    };
    for (int thread = 0; thread < step.number("background", 0); ++thread)
      background_.emplace_back(launch_all);
    if (step.settings.contains("background")) return;
    std::vector<std::jthread> others(step.number<std::size_t>("launchers", 1) - 1);
    for (std::jthread& other : others) other = std::jthread(launch_all);
    if (step.number("by_library", 0) == 0) {
      launch_all();
      return;
    }
    fake_call_from_library([](const void* call) { (*static_cast<decltype(&launch_all)>(call))(); },
                           &launch_all);
  }

  // Memory of that device, or of another process, for device 0 to use.
  void map(const Step& step) {
    CUmemGenericAllocationHandle handle = 0;
    const CUmemAllocationProp where{.location = {CU_MEM_LOCATION_TYPE_DEVICE, step.number("device", 0)}};
    if (step.number("imported", 0) != 0) {
      cuMemImportFromShareableHandle(&handle, nullptr, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    } else {
      cuMemCreate(&handle, sizeof *data_, &where, 0);
    }
    const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    cuMemMap(handle, sizeof *data_, 0, handle, 0);
    cuMemSetAccess(handle, sizeof *data_, &access, 1);
    data_ = reinterpret_cast<fake::Data*>(handle);  // NOLINT(performance-no-int-to-ptr)
  }

  void reset() {
    cuDevicePrimaryCtxReset(0);
    std::erase_if(functions_, [&](const auto& each) { return libraries_.contains(each.first.first); });
    libraries_.clear();
    cuDevicePrimaryCtxRetain(contexts_.data(), 0);
  }

  static void write_word(int* to, int value) { std::atomic_ref(*to).store(value); }

  // Counts in that word, and notices when a count goes back.
  void start_loader(int* slot, void (*write)(int*, int)) {
    write(slot, 0);
    loader_ = std::jthread([=, this](const std::stop_token& stop) {
      for (int written = 0; !stop.stop_requested();
           std::this_thread::sleep_for(std::chrono::microseconds(100))) {
        undone_ += std::atomic_ref(*slot) == written ? 0 : 1;
        write(slot, ++written);
      }
    });
  }

  std::vector<CUcontext> contexts_;
  fake::Data* data_ = nullptr;
  fake::Data pageable_;
  void* pinned_ = nullptr;
  std::vector<CUstream> streams_ = {nullptr};
  std::map<std::string, CUlibrary> libraries_;
  std::map<std::pair<std::string, std::string>, CUfunction> functions_;  // by module and name
  EventSteps events_;
  GraphSteps graphs_;
  int undone_ = 0;
  Barrier barrier_;
  std::jthread loader_;
  std::vector<std::jthread> background_;
};

}  // namespace

int main(int argc, char** argv) {
  try {
    std::optional<Program> program;
    std::map<std::string, Worker> workers;
    if (argc == 1) program.emplace();
    for (const std::string& line : std::vector<std::string>(argv + 1, argv + argc)) {
      const Step step(line);
      const auto take = [&] {
        if (!run_range_step(step)) (program ? *program : program.emplace()).run(step);
      };
      const std::string thread = step.text("on", "");
      if (step.verb == "retire") {
        workers.erase(thread);
      } else if (thread.empty()) {
        take();
      } else {
        workers.try_emplace(thread, thread).first->second.run(take);
      }
    }
    if (program) program->finish();
  } catch (const std::exception& error) {
    std::cerr << "bad step: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
