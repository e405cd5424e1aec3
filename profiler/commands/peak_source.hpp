// Gets the peaks that a report needs, from the cache or from the GPU.
#pragma once

#include "analysis/job.hpp"

namespace flopstat {

// Adds the peaks that the job's work is compared with and that it lacks, and stores them in its folder. What
// cannot be measured becomes a note.
void attach_peaks(Job& job);

// Adds what this machine's cache holds of that GPU. It neither measures nor stores.
void attach_cached_peaks(Job& job, const DeviceRecord& device);

// As attach_peaks, for the GPUs that the job has left and that this process sees, each in a file of its own,
// since other ranks store theirs meanwhile. A GPU that one of them is measuring is skipped.
void store_peaks_by_gpu(Job& job);

}  // namespace flopstat
