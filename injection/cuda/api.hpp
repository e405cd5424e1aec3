// Every driver and CUPTI entry point that the library calls. Nothing is linked: the program may bring its
// own.
#pragma once

#include <cuda.h>
#include <cupti.h>

#include <stdexcept>
#include <string>

#include "cuda/params.hpp"

#define FLOPSTAT_DRIVER_FOR_TIMING(X) \
  X(cuCtxGetDevice)                   \
  X(cuCtxPopCurrent)                  \
  X(cuCtxPushCurrent)                 \
  X(cuDeviceGetAttribute)             \
  X(cuDeviceGetName)                  \
  X(cuDeviceGetUuid_v2)               \
  X(cuDeviceTotalMem)                 \
  X(cuDriverGetVersion)               \
  X(cuEventCreate)                    \
  X(cuEventDestroy)                   \
  X(cuEventQuery)                     \
  X(cuGetErrorName)                   \
  X(cuPointerGetAttribute)            \
  X(cuStreamIsCapturing)

// To read kernels' arguments and graphs' nodes.
#define FLOPSTAT_DRIVER_FOR_READING(X) \
  X(cuFuncGetName)                     \
  X(cuFuncGetParamInfo)                \
  X(cuGraphChildGraphNodeGetGraph)     \
  X(cuGraphGetNodes)                   \
  X(cuGraphKernelNodeGetAttribute)     \
  X(cuGraphKernelNodeGetParams)        \
  X(cuGraphNodeGetType)                \
  X(cuKernelGetFunction)               \
  X(cuKernelGetName)

// Without these, every launch of a graph is traced.
#define FLOPSTAT_DRIVER_FOR_EVENTS(X) X(cuEventElapsedTime) X(cuEventRecord)

#define FLOPSTAT_DRIVER_FOR_COUNTING(X) X(cuCtxRecordEvent) X(cuMemGetInfo)

#define FLOPSTAT_DRIVER_FOR_UNROLLING(X) \
  X(cuGraphExecGetFlags) X(cuGraphGetEdges_v2) X(cuGraphNodeSetEnabled) X(cuLaunchKernel)

#define FLOPSTAT_DRIVER_FOR_REPLAY(X) X(cuLaunchCooperativeKernel) X(cuLaunchKernelEx)

#define FLOPSTAT_DRIVER_FOR_PROBES(X) \
  X(cuFuncGetAttribute)               \
  X(cuFuncGetModule)                  \
  X(cuFuncSetAttribute)               \
  X(cuGraphClone)                     \
  X(cuGraphDestroy)                   \
  X(cuGraphExecUpdate)                \
  X(cuGraphKernelNodeSetParams)       \
  X(cuGraphNodeFindInClone)           \
  X(cuMemAlloc)                       \
  X(cuMemAllocHost)                   \
  X(cuMemcpyDtoDAsync)                \
  X(cuMemcpyDtoHAsync)                \
  X(cuMemsetD8Async)                  \
  X(cuModuleGetFunction)              \
  X(cuModuleGetGlobal)                \
  X(cuModuleLoadData)                 \
  X(cuStreamCreate)                   \
  X(cuStreamGetCtx)                   \
  X(cuStreamQuery)                    \
  X(cuStreamSynchronize)

#define FLOPSTAT_CUPTI_FOR_PROBES(X) X(cuptiGetStreamIdEx)

// A driver that lacks these has no green contexts.
#define FLOPSTAT_DRIVER_FOR_GREEN_CONTEXTS(X) X(cuGreenCtxGetDevResource) X(cuStreamGetGreenCtx)

// In a library of their own. Without it, only --replay always replays.
#define FLOPSTAT_CHECKPOINTS(X) X(cuptiCheckpointFree) X(cuptiCheckpointRestore) X(cuptiCheckpointSave)

#define FLOPSTAT_CUPTI_FOR_TIMING(X) \
  X(cuptiActivityDisable)            \
  X(cuptiActivityEnable)             \
  X(cuptiActivityFlushAll)           \
  X(cuptiActivityGetNextRecord)      \
  X(cuptiActivityRegisterCallbacks)  \
  X(cuptiActivitySetAttribute)       \
  X(cuptiEnableCallback)             \
  X(cuptiGetCallbackName)            \
  X(cuptiGetGraphNodeId)             \
  X(cuptiGetResultString)            \
  X(cuptiGetTimestamp)               \
  X(cuptiGetVersion)                 \
  X(cuptiSubscribe)                  \
  X(cuptiUnsubscribe)

#define FLOPSTAT_CUPTI_FOR_COUNTING(X)            \
  X(cuptiDeviceGetChipName)                       \
  X(cuptiProfilerHostConfigAddMetrics)            \
  X(cuptiProfilerHostDeinitialize)                \
  X(cuptiProfilerHostEvaluateToGpuValues)         \
  X(cuptiProfilerHostGetBaseMetrics)              \
  X(cuptiProfilerHostGetConfigImage)              \
  X(cuptiProfilerHostGetConfigImageSize)          \
  X(cuptiProfilerHostGetNumOfPasses)              \
  X(cuptiProfilerHostInitialize)                  \
  X(cuptiProfilerInitialize)                      \
  X(cuptiRangeProfilerCounterDataImageInitialize) \
  X(cuptiRangeProfilerDecodeData)                 \
  X(cuptiRangeProfilerDisable)                    \
  X(cuptiRangeProfilerEnable)                     \
  X(cuptiRangeProfilerGetCounterDataInfo)         \
  X(cuptiRangeProfilerGetCounterDataSize)         \
  X(cuptiRangeProfilerPopRange)                   \
  X(cuptiRangeProfilerPushRange)                  \
  X(cuptiRangeProfilerSetConfig)                  \
  X(cuptiRangeProfilerStart)                      \
  X(cuptiRangeProfilerStop)

// Calls through the table, and throws CudaError with the function's name if it fails.
#define FLOPSTAT_CHECK(api, function, ...) (api).check((api).function(__VA_ARGS__), #function)

namespace flopstat {

struct CudaError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Another process or context holds the GPU's counters.
struct CountersTaken : CudaError {
  using CudaError::CudaError;
};

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define FLOPSTAT_MEMBER(function) decltype(&::function) function = nullptr;
  FLOPSTAT_DRIVER_FOR_TIMING(FLOPSTAT_MEMBER)
  FLOPSTAT_DRIVER_FOR_READING(FLOPSTAT_MEMBER)
  FLOPSTAT_DRIVER_FOR_EVENTS(FLOPSTAT_MEMBER)
  FLOPSTAT_DRIVER_FOR_COUNTING(FLOPSTAT_MEMBER)
  FLOPSTAT_DRIVER_FOR_UNROLLING(FLOPSTAT_MEMBER)
  FLOPSTAT_DRIVER_FOR_REPLAY(FLOPSTAT_MEMBER)
  FLOPSTAT_DRIVER_FOR_GREEN_CONTEXTS(FLOPSTAT_MEMBER)
  FLOPSTAT_DRIVER_FOR_PROBES(FLOPSTAT_MEMBER)
  FLOPSTAT_CUPTI_FOR_PROBES(FLOPSTAT_MEMBER)
  FLOPSTAT_CUPTI_FOR_TIMING(FLOPSTAT_MEMBER)
  FLOPSTAT_CUPTI_FOR_COUNTING(FLOPSTAT_MEMBER)
#undef FLOPSTAT_MEMBER
// NOLINTNEXTLINE(bugprone-macro-parentheses): likewise
#define FLOPSTAT_MEMBER(function) decltype(&NV::Cupti::Checkpoint::function) function = nullptr;
  FLOPSTAT_CHECKPOINTS(FLOPSTAT_MEMBER)
#undef FLOPSTAT_MEMBER

  // The first function that each needs and this driver or CUPTI lacks; empty if there is none.
  std::string missing_for_reading;
  std::string missing_for_counting;
  std::string missing_for_probes;
  // Both from dlopen.
  void* driver = nullptr;
  void* cupti = nullptr;
  std::string cupti_path;
  std::uint32_t cupti_version = 0;
  int driver_major = 0;

  // Throws CudaError if even timing is impossible.
  static Api load(bool for_counters);

  // Before 13.0 Update 1, a flush could crash, and switching tracing off could deadlock.
  [[nodiscard]] bool has_racy_tracing() const;
  // With the remedy. Empty if this driver and CUPTI can read the counters.
  [[nodiscard]] std::string why_no_counters() const;
  [[nodiscard]] std::string error_name(CUresult result) const;
  void check(CUresult result, const char* function) const;
  void check(CUptiResult result, const char* function) const;
};

// Makes a context current on this thread for a while. If it cannot, the calls that need it fail in their
// turn.
class CurrentContext {
 public:
  CurrentContext(const Api& api, CUcontext context)
      : api_(api), pushed_(api.cuCtxPushCurrent(context) == CUDA_SUCCESS) {}
  ~CurrentContext() {
    CUcontext popped = nullptr;
    if (pushed_) api_.cuCtxPopCurrent(&popped);
  }
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;

 private:
  const Api& api_;
  bool pushed_;
};

// The upper half of a node's id is its graph's, and changes on instantiation.
inline std::uint32_t node_number(std::uint64_t id) { return static_cast<std::uint32_t>(id); }

}  // namespace flopstat
