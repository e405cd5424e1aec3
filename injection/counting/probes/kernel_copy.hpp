#pragma once

#include <functional>
#include <vector>

#include "cuda/launch_call.hpp"
#include "sass/probed_kernel.hpp"
#include "state/cubin_store.hpp"

namespace flopstat {

// A kernel's probed copy, in the current context. Its module is never unloaded: that would wait for the GPU,
// and a graph may hold it.
class KernelCopy {
 public:
  // Makes its code. Throws sass::Refusal.
  KernelCopy(const Api& api, const CubinStore& cubins, CUfunction original, std::string symbol,
             sass::ProbeOptions options);

  [[nodiscard]] bool has_arithmetic() const { return !code_.counters.empty(); }
  [[nodiscard]] const sass::ProbedKernel& code() const { return code_; }
  // Null until it is loaded.
  [[nodiscard]] CUfunction function() const { return function_; }

  // It waits for all queued work. Throws CudaError.
  void load();
  // Gives the copy the original's present attributes. False if it might still fail where that one runs.
  bool can_run(const LaunchCall& call, std::uint64_t attribute_changes);
  // Queues copies of the original's __constant__ variables, and tells the size of each. False if that fails.
  [[nodiscard]] bool update_constants(CUstream stream, const std::function<void(std::size_t)>& copied) const;
  // Points to each of the call's arguments and then to `sums`. False if it has not given them all.
  bool list_arguments(const LaunchCall& call, CUdeviceptr* sums, std::vector<void*>& list) const;

 private:
  struct Constant {
    CUdeviceptr original;
    CUdeviceptr copy;
    std::size_t bytes;
  };

  [[nodiscard]] int attribute(CUfunction of, CUfunction_attribute which) const;

  const Api& api_;
  CUfunction original_;
  CUmodule original_module_ = nullptr;
  std::string symbol_;
  sass::ProbedKernel code_;
  CUfunction function_ = nullptr;
  int most_threads_ = 0;
  std::optional<std::uint64_t> attribute_changes_;  // the program's, when the attributes were last copied
  std::vector<Constant> constants_;
};

}  // namespace flopstat
