// The whole symbols here were made by nvcc 13.0, some from a file named st_nccl.cu, or are NVSHMEM 3.4's.
#include "common/symbols.hpp"

#include <gtest/gtest.h>

namespace flopstat {
namespace {

constexpr const char* static_and_relocatable = "__nv_static_28__9c0738e0_10_st_nccl_cu_main__Z4statPf";

TEST(Symbols, AStaticKernelOfRelocatableCodeIsDemangled) {
  EXPECT_EQ(demangle(static_and_relocatable), "stat(float*)");
  for (const char* broken : {"__nv_static_", "__nv_static_28__9c07", "__nv_static_99999999999999999999_x"})
    EXPECT_EQ(demangle(broken), broken);
}

TEST(Symbols, SuchAKernelMatchesByItsNameOrItsSymbol) {
  EXPECT_TRUE(matches_kernel(Pattern("^stat$"), static_and_relocatable));
  EXPECT_TRUE(matches_kernel(Pattern(static_and_relocatable), static_and_relocatable));
  EXPECT_FALSE(matches_kernel(Pattern("float"), static_and_relocatable));
}

TEST(Symbols, NvshmemsKernelsAndFunctionsCommunicate) {
  for (const char* symbol : {"_Z36barrier_on_stream_kernel_threadgroupIL13threadgroup_t1EEvii",
                             "_Z23nvshmemi_transfer_rma_pIfEvPvT_i",
                             "_ZN36_INTERNAL_2a9fd4d5_6_shm_cu_b1b9a05019nvshmem_barrier_allEv"}) {
    EXPECT_TRUE(is_communication(symbol)) << symbol;
  }
}

TEST(Symbols, TheNameOfTheSourceFileDoesNotMakeAKernelCommunicate) {
  for (const char* symbol : {static_and_relocatable, "_ZN39_GLOBAL__N__9c0738e0_10_st_nccl_cu_main4anonEPf",
                             "_ZN37_INTERNAL_9c0738e0_10_st_nccl_cu_main6helperEPf",
                             "_Z5applyIZN37_INTERNAL_9c0738e0_10_st_nccl_cu_main2goEvEUlvE_EvT_"}) {
    EXPECT_FALSE(is_communication(symbol)) << symbol;
  }
}

}  // namespace
}  // namespace flopstat
