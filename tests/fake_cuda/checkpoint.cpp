// CUPTI's libcheckpoint.
#include <cuda.h>
#include <cupti_checkpoint.h>

#include <memory>

#include "machine.hpp"

#define CUPTI_CALL FAKE_CALL(CUPTI_ERROR_UNKNOWN)

namespace NV::Cupti::Checkpoint {  // NOLINT(readability-identifier-naming): NVIDIA's names
namespace {

struct Saved {
  std::map<fake::Data*, fake::Data> device;
  std::map<int*, int> pinned;
};

}  // namespace

CUptiResult cuptiCheckpointSave(CUpti_Checkpoint* const handle) {
  CUPTI_CALL;
  if (!state.advance()) fake::die("memory was saved behind a kernel that cannot end");
  auto* saved = new Saved;
  for (const auto& [address, allocation] : state.allocations) {
    auto* data = reinterpret_cast<fake::Data*>(address);  // NOLINT(performance-no-int-to-ptr)
    saved->device[data] = *data;
  }
  for (int* word : state.pinned) saved->pinned[word] = std::atomic_ref(*word);
  handle->pPriv = saved;
  ++state.checkpoints;
  if (state.has_copier) fake::let_other_threads_run(20);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiCheckpointRestore(CUpti_Checkpoint* const handle) {
  CUPTI_CALL;
  const auto& saved = *static_cast<const Saved*>(handle->pPriv);
  for (const auto& [data, value] : saved.device) *data = value;
  for (const auto& [word, value] : saved.pinned) std::atomic_ref(*word).store(value);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiCheckpointFree(CUpti_Checkpoint* const handle) {
  fake::occupy_driver();
  const std::unique_ptr<Saved> saved(static_cast<Saved*>(handle->pPriv));
  CUPTI_CALL;
  --state.checkpoints;
  return CUPTI_SUCCESS;
}

}  // namespace NV::Cupti::Checkpoint
