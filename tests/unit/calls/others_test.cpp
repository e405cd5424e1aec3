#include <cufftXt.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include "calling.hpp"

namespace flopstat::calls {
namespace {

TEST(Cufft, ATransformIsFiveNLogNUntilItsPlanIsDestroyed) {
  cufftHandle plan = 1;
  CALLING(cufftPlan1d)(&plan, 1024, CUFFT_C2C, 3);
  const Call call = CALLING(cufftExecC2C)(plan, {}, {}, CUFFT_FORWARD);
  EXPECT_EQ(call.flop, 3 * 5 * 1024 * 10);
  EXPECT_EQ(sizes_of(call), "nx=1024 batch=3 complex64");
  EXPECT_EQ(call.precision, Precision::fp32);
  CALLING(cufftDestroy)(plan);
  EXPECT_EQ(CALLING(cufftExecC2C)(plan, {}, {}, CUFFT_FORWARD).flop, 0);
}

TEST(Cufft, ARealTransformIsHalfOfThat) {
  CALLING(cufftMakePlan2d)(2, 16, 64, CUFFT_Z2D, {});
  const Call call = CALLING(cufftExecZ2D)(2, {}, {});
  EXPECT_EQ(call.flop, 2.5 * 1024 * 10);
  EXPECT_EQ(call.precision, Precision::fp64);
  std::array<long long, 3> sizes = {8, 8, 16};
  CALLING(cufftXtMakePlanMany)(2, 3, sizes.data(), {}, 1, 1, CUDA_R_16F, {}, 1, 1, CUDA_C_16F, 4, {},
                               CUDA_C_16F);
  const Call half = CALLING(cufftXtExec)(2, {}, {}, CUFFT_FORWARD);
  EXPECT_EQ(half.flop, 4 * 2.5 * 1024 * 10);
  EXPECT_EQ(half.precision, Precision::fp16);
}

TEST(Cusolver, FactorisationsFollowLapacksLeadingTerms) {
  EXPECT_EQ(CALLING(cusolverDnDpotrf)({}, CUBLAS_FILL_MODE_LOWER, 30, {}, 30, {}, 0, {}).flop, 9000);
  EXPECT_EQ(CALLING(cusolverDnSgetrf)({}, 60, 30, {}, 60, {}, {}, {}).flop, (60 * 900) - 9000);
  EXPECT_EQ(
      CALLING(cusolverDnXgetrf)({}, {}, 30, 60, CUDA_C_32F, {}, 30, {}, CUDA_C_32F, {}, 0, {}, 0, {}).flop,
      4 * ((60 * 900) - 9000));
  EXPECT_EQ(CALLING(cusolverDnDgeqrf)({}, 30, 30, {}, 30, {}, {}, 0, {}).flop, 36000);
  EXPECT_EQ(CALLING(cusolverDnDgetrs)({}, CUBLAS_OP_N, 30, 2, {}, 30, {}, {}, 30, {}).flop, 2 * 900 * 2);
}

TEST(Cusparse, EachStoredElementIsAMultiplyAddForEachColumn) {
  std::array<double, 64> memory{};
  cusparseSpMatDescr_t sparse = nullptr;
  cusparseDnMatDescr_t dense = nullptr;
  ASSERT_EQ(cusparseCreateCsr(&sparse, 10, 10, 17, &memory, &memory, &memory, CUSPARSE_INDEX_32I,
                              CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F),
            CUSPARSE_STATUS_SUCCESS);
  cusparseCreateDnMat(&dense, 10, 4, 10, &memory, CUDA_R_64F, CUSPARSE_ORDER_COL);
  constexpr auto as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;
  const Call product =
      CALLING(cusparseSpMM)({}, as_is, as_is, {}, sparse, dense, {}, dense, CUDA_R_64F, {}, {});
  EXPECT_EQ(product.flop, 2 * 17 * 4);
  EXPECT_EQ(sizes_of(product), "rows=10 columns=10 nnz=17 width=4 fp64");
  EXPECT_EQ(product.precision, Precision::fp64);
  EXPECT_EQ(CALLING(cusparseSpMV)({}, as_is, {}, sparse, {}, {}, {}, CUDA_R_64F, {}, {}).flop, 2 * 17);
  EXPECT_EQ(CALLING(cusparseSDDMM)({}, as_is, CUSPARSE_OPERATION_TRANSPOSE, {}, dense, dense, {}, sparse,
                                   CUDA_R_64F, {}, {})
                .flop,
            2 * 17 * 4);
  cusparseDestroyDnMat(dense);
  cusparseDestroySpMat(sparse);
}

}  // namespace
}  // namespace flopstat::calls
