// What the corpus's kernels are made of. Each piece stores its result at `out`, so that none is dropped.
#pragma once

#include <cstddef>

#define KERNEL(name) extern "C" __global__ void name

// The PTX makes r from x, y, z and w.
#define ON(type, ptx)                                                                                        \
  asm volatile("{.reg " type " r, x, y, z, w; ld.volatile.global.v2" type                                    \
               " {x, y}, [%0];"                                                                              \
               "ld.volatile.global.v2" type " {z, w}, [%0 + 16];" ptx "st.volatile.global" type " [%0], r;}" \
               :                                                                                             \
               : "l"(out))

// Lists of distinct registers. The first is always d.
#define D2(p) #p "," #p "a"
#define D4(p) D2(p) "," D2(p##b)
#define D8(p) D4(p) "," D4(p##c)
#define D16(p) D8(p) "," D8(p##d)
#define D32(p) D16(p) "," D16(p##e)
#define D64(p) D32(p) "," D32(p##f)
#define D128(p) D64(p) "," D64(p##g)

// Lists of operands.
#define X1 "{x}"
#define X2 "{x, y}"
#define X4 "{x, y, z, w}"
#define X8 "{x, y, z, w, y, x, w, z}"

#define PRODUCT(type, instruction, sums, a, b, more)                                                      \
  ON(type, ".reg " type " " sums "; " instruction " {" sums "}," a "," b ", {" sums "}" more "; mov" type \
           " r, d;")
#define MMA(form, sums, a, b) PRODUCT(".b32", "mma.sync.aligned." form, sums(d), a, b, "")
#define DMMA(shape, sums, a, b) \
  PRODUCT(".f64", "mma.sync.aligned." shape ".row.col.f64.f64.f64.f64", sums(d), a, b, "")
#define SPARSE_MMA(form, sums, a, b) \
  PRODUCT(".b32", "mma.sp::ordered_metadata.sync.aligned." form, sums(d), a, b, ", x, 0")

#define WGMMA(form, sums, operands)                                                                       \
  ON(".b32", ".reg .b32 " sums "; wgmma.fence.sync.aligned; wgmma.mma_async" form " {" sums "}," operands \
             "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; mov.b32 r, d;")
