// CUPTI's parameter blocks, in a form that every release from 12.6 on accepts, whichever one's headers the
// build has.
#pragma once

#include <cupti_checkpoint.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include <array>
#include <cstddef>

// Each block with its last field in 12.6. A CUPTI refuses the size of a block that has grown since its
// release.
#define FLOPSTAT_BLOCKS(X)                                                \
  X(CUpti_Checkpoint, pPriv)                                              \
  X(CUpti_Device_GetChipName_Params, pChipName)                           \
  X(CUpti_Profiler_Host_ConfigAddMetrics_Params, numMetrics)              \
  X(CUpti_Profiler_Host_Deinitialize_Params, pHostObject)                 \
  X(CUpti_Profiler_Host_EvaluateToGpuValues_Params, pMetricValues)        \
  X(CUpti_Profiler_Host_GetBaseMetrics_Params, numMetrics)                \
  X(CUpti_Profiler_Host_GetConfigImageSize_Params, configImageSize)       \
  X(CUpti_Profiler_Host_GetConfigImage_Params, pConfigImage)              \
  X(CUpti_Profiler_Host_GetNumOfPasses_Params, numOfPasses)               \
  X(CUpti_Profiler_Host_Initialize_Params, pHostObject)                   \
  X(CUpti_Profiler_Initialize_Params, pPriv)                              \
  X(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, pCounterData) \
  X(CUpti_RangeProfiler_DecodeData_Params, numOfRangeDropped)             \
  X(CUpti_RangeProfiler_Disable_Params, pRangeProfilerObject)             \
  X(CUpti_RangeProfiler_Enable_Params, pRangeProfilerObject)              \
  X(CUpti_RangeProfiler_GetCounterDataInfo_Params, numTotalRanges)        \
  X(CUpti_RangeProfiler_GetCounterDataSize_Params, counterDataSize)       \
  X(CUpti_RangeProfiler_PopRange_Params, pRangeProfilerObject)            \
  X(CUpti_RangeProfiler_PushRange_Params, pRangeName)                     \
  X(CUpti_RangeProfiler_SetConfig_Params, targetNestingLevel)             \
  X(CUpti_RangeProfiler_Start_Params, pRangeProfilerObject)               \
  X(CUpti_RangeProfiler_Stop_Params, isAllPassSubmitted)

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a variable
#define FLOPSTAT_PARAMS(Block, name) Params<Block> name

namespace flopstat {

using NV::Cupti::Checkpoint::CUpti_Checkpoint;

template <class Block>
inline constexpr std::size_t pinned_size = 0;

#define FLOPSTAT_PIN(Block, last) \
  template <>                     \
  inline constexpr std::size_t pinned_size<Block> = CUPTI_PROFILER_STRUCT_SIZE(Block, last);
// NOLINTNEXTLINE(bugprone-sizeof-expression)
FLOPSTAT_BLOCKS(FLOPSTAT_PIN)
#undef FLOPSTAT_PIN

// A zeroed block with its size filled in.
template <class Block>
struct Params : Block {
  static_assert(pinned_size<Block> != 0, "add it to FLOPSTAT_BLOCKS");
  Params() : Block{} { this->structSize = pinned_size<Block>; }

  // From 13.2 on, CUPTI writes to fields past the size that it was given.
  std::array<std::byte, 64> room_for_later_fields{};
};

}  // namespace flopstat
