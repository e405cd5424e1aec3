// The few routines of cuBLAS that the fake has. Its handle points to its math mode.
#pragma once

extern "C" {

int cublasGetMathMode(const int* handle, int* mode);
int cublasSgemm_v2(const int* handle, int transa, int transb, int m, int n, int k, const float* alpha,
                   const float* a, int lda, const float* b, int ldb, const float* beta, float* c, int ldc);
// It fails unless `algo`, its last argument, is -1.
int cublasGemmStridedBatchedEx(const int* handle, int transa, int transb, int m, int n, int k,
                               const void* alpha, const void* a, int a_type, int lda, long long a_stride,
                               const void* b, int b_type, int ldb, long long b_stride, const void* beta,
                               void* c, int c_type, int ldc, long long c_stride, int batch, int compute_type,
                               int algo);
}
