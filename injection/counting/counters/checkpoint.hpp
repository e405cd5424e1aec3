#pragma once

#include "cuda/api.hpp"

namespace flopstat {

// A copy of all that a context's kernels can write: its device, pinned and managed memory, and its arrays.
// The GPU must be idle for each call but `discard`, which waits for it.
class Checkpoint {
 public:
  Checkpoint(const Api& api, CUcontext context) : api_(api), context_(context) {}

  // Each throws CudaError.
  void save() {
    if (api_.cuptiCheckpointSave == nullptr)
      throw CudaError("libcheckpoint.so is not beside " + api_.cupti_path);
    handle_ = {};
    handle_.ctx = context_;
    FLOPSTAT_CHECK(api_, cuptiCheckpointSave, &handle_);
    is_saved_ = true;
  }
  void restore() { FLOPSTAT_CHECK(api_, cuptiCheckpointRestore, &handle_); }

  void discard() {
    if (is_saved_) api_.cuptiCheckpointFree(&handle_);
    is_saved_ = false;
  }
  [[nodiscard]] bool is_saved() const { return is_saved_; }

 private:
  const Api& api_;
  CUcontext context_;
  Params<CUpti_Checkpoint> handle_;
  bool is_saved_ = false;
};

}  // namespace flopstat
