// cuBLAS is loaded when it is asked for, so flopstat builds and runs without it.
#include <dlfcn.h>

#include <cmath>
#include <concepts>
#include <random>

#include "timing.cuh"

namespace flopstat::kernels {
namespace {

// Any that the driver can run will do.
void* open_cublas() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver));
  for (int major = driver / 1000; major >= 12; --major) {
    for (const std::string folder : {"", FLOPSTAT_CUDA_LIBRARIES "/", "/usr/local/cuda/lib64/"}) {
      const std::string path = folder + "libcublas.so." + std::to_string(major);
      if (void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
    }
  }
  throw Unsupported("cuBLAS was not found");
}

template <class... Arguments>
void call_cublas(const char* name, Arguments... arguments) {
  static void* const library = open_cublas();
  auto* const function = reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  if (function == nullptr) throw std::runtime_error(std::string("cuBLAS lacks ") + name);
  if (const int status = function(arguments...); status != 0) {
    throw std::runtime_error(std::string(name) + " failed with status " + std::to_string(status));
  }
}

// A round is one product of a random matrix with itself.
template <class T>
class Gemm final : public GpuWorkload {
 public:
  Gemm(bool transpose_a, bool transpose_b) : transpose_a_(transpose_a), transpose_b_(transpose_b) {}

  [[nodiscard]] double amount_per_round() const override { return 2.0 * size_ * size_ * size_; }

  bool is_correct(int /*rounds*/) override {
    const std::vector<T> product = product_.to_host();
    const auto at = [&](bool transposed, int row, int column) {
      return static_cast<double>(values_[transposed ? (row * size_) + column : (column * size_) + row]);
    };
    for (int row = 0, column = size_ - 1; row < size_; row += 97, column -= 89) {
      double expected = 0;
      for (int k = 0; k < size_; ++k) expected += at(transpose_a_, row, k) * at(transpose_b_, k, column);
      if (!(std::abs(product[(column * size_) + row] - expected) < 0.01)) return false;
    }
    return true;
  }

 private:
  static void* new_handle() {
    void* raw = nullptr;
    call_cublas("cublasCreate_v2", &raw);
    return raw;
  }
  static void destroy_handle(void* handle) noexcept {
    try {
      call_cublas("cublasDestroy_v2", handle);
    } catch (const std::runtime_error&) {
      return;  // the GPU has failed, and that has been reported
    }
  }

  // Most GPUs run FP64 at a thirty-second of FP32's rate or less.
  static int side() {
    return std::same_as<T, double> && device_attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio) > 4
               ? 1024
               : 4096;
  }

  static std::vector<T> random_matrix(int size) {
    std::minstd_rand random(size);
    std::uniform_real_distribution<T> uniform(-1, 1);
    std::vector<T> values(static_cast<std::size_t>(size) * size);
    for (T& value : values) value = uniform(random);
    return values;
  }

  void queue(int rounds) override {
    const T one = 1;
    const T zero = 0;
    for (int round = 0; round < rounds; ++round) {
      call_cublas(std::same_as<T, float> ? "cublasSgemm_v2" : "cublasDgemm_v2", handle_.get(),
                  int{transpose_a_}, int{transpose_b_}, size_, size_, size_, &one, matrix_.data(), size_,
                  matrix_.data(), size_, &zero, product_.data(), size_);
    }
  }

  bool transpose_a_;
  bool transpose_b_;
  std::unique_ptr<void, void (*)(void*)> handle_{new_handle(), destroy_handle};
  int size_ = side();
  std::vector<T> values_ = random_matrix(size_);
  DeviceArray<T> matrix_{values_};
  DeviceArray<T> product_{values_.size()};
};

}  // namespace

WorkloadPointer cublas_gemm(Number number, bool transpose_a, bool transpose_b) {
  if (number == Number::fp64) return std::make_unique<Gemm<double>>(transpose_a, transpose_b);
  return std::make_unique<Gemm<float>>(transpose_a, transpose_b);
}

}  // namespace flopstat::kernels
