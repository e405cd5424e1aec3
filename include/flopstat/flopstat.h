/* Lets a program read its own totals while flopstat profiles it. C99 or C++. Before glibc 2.34, link with
 * -ldl.
 *
 *   flopstat_totals totals = FLOPSTAT_TOTALS_INIT;
 *   cudaDeviceSynchronize();
 *   if (flopstat_read_totals(&totals) == FLOPSTAT_OK) printf("%g FP32 FLOPs\n", totals.fp32);
 */
#ifndef FLOPSTAT_FLOPSTAT_H
#define FLOPSTAT_FLOPSTAT_H

/* NOLINTBEGIN: this is C */
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum flopstat_status {
  FLOPSTAT_OK = 0,
  FLOPSTAT_ABSENT = 1,      /* flopstat is not attached; it attaches when CUDA starts */
  FLOPSTAT_UNAVAILABLE = 2, /* it is attached and cannot measure, or this is a forked child */
  FLOPSTAT_INVALID = 3      /* the pointer is null, or `size` was not set */
} flopstat_status;

/* Of this process's kernels that have ended, on all its GPUs. A figure is the sum of the work for which it is
 * known, and NaN if that is nothing while other work is unknown. Later versions only add fields at the end.
 */
typedef struct flopstat_totals {
  size_t size; /* set it to the struct's size; on return, the bytes that were filled in */
  uint64_t launches;
  double gpu_seconds;      /* summed over the kernels */
  double counted_fraction; /* of `gpu_seconds`, with its FLOPs known */
  double dram_bytes;
  /* FLOPs. `fp16` is vector FP16 and BF16. */
  double fp64, fp32, fp16;
  double tensor_fp64, tensor_tf32, tensor_fp16, tensor_bf16, tensor_fp8, tensor_fp4;
} flopstat_totals;

#define FLOPSTAT_TOTALS_INIT {sizeof(flopstat_totals), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0}

/* Leaves `totals` as it was unless it returns FLOPSTAT_OK. It does not wait for the GPU. Any thread may call
 * it, but not a CUDA callback or a signal handler. */
static inline flopstat_status flopstat_read_totals(flopstat_totals* totals) {
  flopstat_status status = FLOPSTAT_ABSENT;
  flopstat_status (*fill)(flopstat_totals*);
  void* library;
  void* symbol;
  if (!totals || totals->size < sizeof totals->size) return FLOPSTAT_INVALID;
  library = dlopen("libflopstat_inject.so", RTLD_LAZY | RTLD_NOLOAD);
  if (!library) {
    (void)dlerror();
    return status;
  }
  symbol = dlsym(library, "flopstat_fill_totals");
  memcpy(&fill, &symbol, sizeof fill); /* ISO C has no cast for this */
  if (symbol) status = fill(totals);
  dlclose(library);
  return status;
}
/* NOLINTEND */

#endif
