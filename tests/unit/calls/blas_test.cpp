#include <cublasLt.h>
#include <cublas_v2.h>

#include "calling.hpp"

namespace flopstat::calls {
namespace {

constexpr auto as_is = CUBLAS_OP_N;
constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
constexpr auto unit = CUBLAS_DIAG_UNIT;

TEST(Cublas, AProductIsTwoMNK) {
  const Call call = CALLING(cublasSgemm_v2)({}, as_is, as_is, 3, 5, 7, {}, {}, 3, {}, 7, {}, {}, 3);
  EXPECT_EQ(call.flop, 2 * 3 * 5 * 7);
  EXPECT_EQ(sizes_of(call), "M=3 N=5 K=7 fp32");
  EXPECT_EQ(call.precision, Precision::fp32);
  EXPECT_EQ(call.read_bytes, 4 * ((3 * 7) + (7 * 5)));
  EXPECT_EQ(call.written_bytes, 4 * 3 * 5);
}

TEST(Cublas, AComplexProductIsFourRealOnes) {
  const Call call = CALLING(cublasZgemm_v2)({}, as_is, as_is, 3, 5, 7, {}, {}, 3, {}, 7, {}, {}, 3);
  EXPECT_EQ(call.flop, 8 * 3 * 5 * 7);
  EXPECT_EQ(call.precision_in(true), Precision::tensor_fp64);
  EXPECT_EQ(call.precision_in(false), Precision::fp64);
}

TEST(Cublas, SizesCanPassThirtyTwoBits) {
  EXPECT_EQ(CALLING(cublasDaxpy_v2_64)({}, 1LL << 33U, {}, {}, 1, {}, 1).flop, 0x1p34);
}

TEST(Cublas, AMatrixThatServesAWholeBatchIsReadOnce) {
  const Call call = CALLING(cublasGemmStridedBatchedEx_64)({}, as_is, as_is, 3, 5, 7, {}, {}, CUDA_R_16BF, 3,
                                                           0, {}, CUDA_R_16BF, 7, 35, {}, {}, CUDA_R_32F, 3,
                                                           15, 10, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  EXPECT_EQ(call.flop, 10 * 2 * 3 * 5 * 7);
  EXPECT_EQ(sizes_of(call), "M=3 N=5 K=7 batch=10 bf16");
  EXPECT_EQ(call.precision, Precision::tensor_bf16);
  EXPECT_EQ(call.read_bytes, 2 * (21 + (10 * 35)));
  EXPECT_EQ(call.written_bytes, 4 * 10 * 15);
}

TEST(Cublas, TheOperandsAndTheComputeTypeGiveThePrecision) {
  const auto precision = [](cudaDataType type, cublasComputeType_t compute) {
    return CALLING(cublasGemmEx_64)({}, as_is, as_is, 1, 1, 1, {}, {}, type, 1, {}, type, 1, {}, {},
                                    CUDA_R_32F, 1, compute, CUBLAS_GEMM_DEFAULT)
        .precision;
  };
  EXPECT_EQ(precision(CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32), Precision::tensor_tf32);
  EXPECT_EQ(precision(CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_16F), Precision::tensor_fp16);
  EXPECT_EQ(precision(CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_16BF), Precision::tensor_bf16);
  EXPECT_EQ(precision(CUDA_R_16F, CUBLAS_COMPUTE_32F), Precision::tensor_fp16);
  EXPECT_EQ(precision(CUDA_R_8F_E4M3, CUBLAS_COMPUTE_32F), Precision::tensor_fp8);
  EXPECT_EQ(precision(CUDA_R_8I, CUBLAS_COMPUTE_32I), Precision::tensor_int8);
}

TEST(Cublas, GroupsAreSummed) {
  const std::array m = {2, 4};
  const std::array n = {3, 5};
  const std::array k = {7, 11};
  const std::array sizes = {10, 1};
  EXPECT_EQ(CALLING(cublasSgemmGroupedBatched)({}, {}, {}, m.data(), n.data(), k.data(), {}, {}, {}, {}, {},
                                               {}, {}, {}, 2, sizes.data())
                .flop,
            2 * ((10 * 2 * 3 * 7) + (4 * 5 * 11)));
}

TEST(Cublas, TriangularAndSymmetricRoutinesFollowLapacksCounts) {
  const auto trsm = [](cublasSideMode_t side) {
    return CALLING(cublasDtrsm_v2)({}, side, lower, as_is, unit, 3, 5, {}, {}, 5, {}, 3).flop;
  };
  EXPECT_EQ(trsm(CUBLAS_SIDE_LEFT), 3 * 3 * 5);
  EXPECT_EQ(trsm(CUBLAS_SIDE_RIGHT), 3 * 5 * 5);
  EXPECT_EQ(CALLING(cublasSsyrk_v2)({}, lower, as_is, 4, 7, {}, {}, 4, {}, {}, 4).flop, 7 * 4 * 5);
  EXPECT_EQ(CALLING(cublasSsymm_v2)({}, CUBLAS_SIDE_LEFT, lower, 3, 5, {}, {}, 3, {}, 3, {}, {}, 3).flop,
            2 * 9 * 5);
  EXPECT_EQ(CALLING(cublasStrsv_v2)({}, lower, as_is, unit, 6, {}, 6, {}, 1).flop, 36);
  EXPECT_EQ(CALLING(cublasSsbmv_v2)({}, lower, 5, 1, {}, {}, 2, {}, 1, {}, {}, 1).flop, 2 * (5 + 4 + 4));
}

TEST(Cublas, VectorRoutinesUseNoTensorCores) {
  const Call gemv = CALLING(cublasDgemv_v2)({}, as_is, 3, 5, {}, {}, 3, {}, 1, {}, {}, 1);
  EXPECT_EQ(gemv.flop, 2 * 3 * 5);
  EXPECT_EQ(gemv.precision, Precision::fp64);
  EXPECT_EQ(CALLING(cublasCdotc_v2)({}, 10, {}, 1, {}, 1, {}).flop, 80);
  EXPECT_EQ(CALLING(cublasCscal_v2)({}, 10, {}, {}, 1).flop, 60);
  EXPECT_EQ(CALLING(cublasCsscal_v2)({}, 10, {}, {}, 1).flop, 20);
  EXPECT_EQ(sizes_of(CALLING(cublasDznrm2_v2)({}, 10, {}, 1, {})), "N=10 complex128");
}

TEST(CublasLt, SizesComeFromTheDescriptors) {
  cublasLtMatmulDescOpaque_t operation;
  cublasLtMatrixLayoutOpaque_t a;
  cublasLtMatrixLayoutOpaque_t b;
  cublasLtMatrixLayoutOpaque_t d;
  ASSERT_EQ(cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F), CUBLAS_STATUS_SUCCESS);
  const cublasOperation_t transposed = CUBLAS_OP_T;
  cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed, sizeof transposed);
  cublasLtMatrixLayoutInit(&a, CUDA_R_8F_E4M3, 7, 3, 7);
  cublasLtMatrixLayoutInit(&b, CUDA_R_8F_E5M2, 7, 5, 7);
  cublasLtMatrixLayoutInit(&d, CUDA_R_16BF, 3, 5, 3);
  const int batch = 10;
  const std::int64_t stride = 64;
  for (auto* matrix : {&a, &b, &d}) {
    cublasLtMatrixLayoutSetAttribute(matrix, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batch, sizeof batch);
    cublasLtMatrixLayoutSetAttribute(matrix, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &stride,
                                     sizeof stride);
  }
  const auto matmul = CALLING(cublasLtMatmul);
  const Call call = matmul({}, &operation, {}, {}, &a, {}, &b, {}, {}, &d, {}, &d, {}, {}, 0, {});
  EXPECT_EQ(call.flop, 10 * 2 * 3 * 5 * 7);
  EXPECT_EQ(sizes_of(call), "M=3 N=5 K=7 batch=10 e4m3");
  EXPECT_EQ(call.precision, Precision::tensor_fp8);
  EXPECT_EQ(call.read_bytes, 10 * (21 + 35));
  EXPECT_EQ(call.written_bytes, 2 * 10 * 15);
  EXPECT_EQ(matmul({}, &operation, {}, {}, nullptr, {}, &b, {}, {}, &d, {}, &d, {}, {}, 0, {}).flop, 0);
}

}  // namespace
}  // namespace flopstat::calls
