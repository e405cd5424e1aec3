#pragma once

#include <deque>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cuda/launch_call.hpp"
#include "model/key_table.hpp"
#include "state/device.hpp"
#include "state/program.hpp"

namespace flopstat {

// Each is null if the driver does not give it.
struct LoadedKernel {
  const char* name = nullptr;
  CUfunction function = nullptr;
  std::optional<bool> from_math_library = false;  // nothing if that is unknown
};

// Loads the module, as the kernel's first launch would, which puts its code in the catalog. A load waits for
// all queued work.
LoadedKernel load_kernel(const Api& api, CUfunction handle, CubinStore* cubins = nullptr);

// The kernel behind each function handle that one context has launched.
class KernelTable {
 public:
  struct Entry {
    Kernel* kernel = nullptr;
    CUfunction function = nullptr;  // the handle itself may be a CUkernel
    std::vector<std::size_t> argument_sizes;
    bool wanted = true;
    double left_out_seconds = 0;       // of its latest launch that was not selected
    std::uint32_t loads = 0;           // of its name, when it was looked up
    std::uint64_t module_unloads = 0;  // when it was last checked

    // They tell work apart only where it can be counted.
    [[nodiscard]] bool reads_arguments() const {
      return !kernel->never_counted || kernel->probing.gives_flops();
    }
  };

  struct Work {
    LaunchGroup* launch_group;
    bool communicates;  // an argument points to another process's or context's memory
  };

  KernelTable(const Api& api, const Settings& settings, Program& program, CUcontext context, Device& device,
              bool with_probes)
      : api_(api),
        with_probes_(with_probes),
        wants_integers_(settings.instructions == Instructions::all),
        never_waits_(settings.never_waits),
        program_(program),
        context_(context),
        device_(device),
        stats_(device.stats) {}

  // Null if the handle has to be learnt, or learnt again.
  Entry* known(CUfunction handle);
  // `symbol` is CUPTI's name for it, used only where the driver gives none.
  Entry& learn(CUfunction handle, const LoadedKernel& loaded, const char* symbol);
  // For a kernel whose module is loaded already, as a graph's are once it is instantiated.
  const Entry& find(CUfunction handle);
  // `library_call` is the one that makes the launch, if any.
  Work work_of(const Entry& entry, const LaunchCall& call, const Call* library_call);
  // For a launch in a library call that a graph captures. Null if its node will not be told from others.
  Shape* capture(const Entry& entry, const LaunchCall& call, const Call& library_call);
  Work work_of_node(const Entry& entry, const LaunchCall& call);

 private:
  std::size_t fingerprint(const Entry& entry, const LaunchCall& call);
  [[nodiscard]] Kernel* by_another_handle(const Entry& entry, std::string_view name) const;

  const Api& api_;
  bool with_probes_;
  bool wants_integers_;
  const std::optional<Pattern>& never_waits_;
  Program& program_;
  CUcontext context_;
  const Device& device_;
  DeviceStats& stats_;
  std::deque<Entry> entries_;
  KeyTable<Entry*> by_handle_;
  std::unordered_multimap<std::string_view, const Entry*> by_symbol_;
  // By fingerprint. Null where different calls made the same launch.
  std::unordered_map<std::size_t, std::shared_ptr<const Call>> captured_;
  Words arguments_;  // kept for its capacity
};

}  // namespace flopstat
