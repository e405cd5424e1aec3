// A library that is known by its file's name.
#include "cublas.hpp"

#include "work.hpp"

namespace {

thread_local int (*routine_body)(const void*) = nullptr;
thread_local const void* body_argument = nullptr;

}  // namespace

void fake_call_from_library(void (*call)(const void*), const void* argument) { call(argument); }

void fake_set_routine_body(int (*body)(const void*), const void* argument) {
  routine_body = body;
  body_argument = argument;
}

int cublasGetMathMode(const int* handle, int* mode) {
  *mode = *handle;
  return 0;
}

// NOLINTBEGIN(readability-named-parameter): the header names them
int cublasSgemm_v2(const int*, int, int, int, int, int, const float*, const float*, int, const float*, int,
                   const float*, float*, int) {
  return routine_body(body_argument);
}

int cublasGemmStridedBatchedEx(const int*, int, int, int, int, int, const void*, const void*, int, int,
                               long long, const void*, int, int, long long, const void*, void*, int, int,
                               long long, int, int, int algo) {
  return algo == -1 ? routine_body(body_argument) : 1;
}
// NOLINTEND(readability-named-parameter)
