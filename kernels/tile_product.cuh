// What the tensor kernels share. Each computes one small product of random matrices again and again.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <numeric>
#include <random>

#include "small_floats.cuh"
#include "timing.cuh"

namespace flopstat::kernels {

// TF32 is stored as float.
template <class Element>
struct TensorTraits {
  // One register's worth of elements, or one sum.
  using Word = std::conditional_t<sizeof(Element) == 8, unsigned long long, unsigned>;
  using Sum = std::conditional_t<sizeof(Element) == 8, double,
                                 std::conditional_t<std::integral<Element>, int, float>>;
};

// Every instruction here multiplies rows of this many words.
inline constexpr int words_in_a_step = 8;

struct TileShape {
  int rows;
  int columns;
  int steps;            // along the shared dimension
  int repeats;          // of the whole product, summed, in one round
  bool sparse = false;  // A holds only the first half of each four elements, so B has twice the steps
};

// Where a thread's registers lie in a warp's 16 rows. Both operands are stored with the shared dimension
// inside.
struct Fragment {
  unsigned group = threadIdx.x % 32 / 4;
  unsigned member = threadIdx.x % 4;

  [[nodiscard]] __device__ unsigned a_word(int index, int step, int steps) const {
    return word(group + (8 * (index % 2)), index / 2, step, steps);
  }
  [[nodiscard]] __device__ unsigned b_word(int index, int step, int steps) const {
    return word(group, index, step, steps);
  }
  [[nodiscard]] __device__ unsigned sum(int index, int columns) const {
    return ((group + (8 * (index / 2 % 2))) * columns) + (8 * (index / 4)) + (2 * member) + (index % 2);
  }

 private:
  [[nodiscard]] __device__ unsigned word(unsigned row, int half, int step, int steps) const {
    return (((row * steps) + step) * words_in_a_step) + (4 * half) + member;
  }
};

template <class Element, class Sum = TensorTraits<Element>::Sum>
class TileProduct final : public GpuWorkload {
  using Word = TensorTraits<Element>::Word;

 public:
  // Each round starts its sums afresh when `keep` is 0. The compiler cannot know that, and so drops no round.
  using Kernel = void (*)(const Word* a, const Word* b, Word* sums, int rounds, Word keep, ClockProbe* probe);

  TileProduct(Kernel kernel, TileShape shape, int threads, int threads_per_tile)
      : kernel_(kernel), shape_(shape), threads_(threads), tiles_(blocks_ * threads / threads_per_tile) {}

  [[nodiscard]] double amount_per_round() const override {
    return 2.0 * tiles_ * shape_.rows * shape_.columns * b_size_ * values_in_element() * shape_.repeats;
  }
  [[nodiscard]] std::string symbol() const override { return symbol_of(kernel_); }

  bool is_correct(int /*rounds*/) override {
    const std::vector<double> expected = product();
    // TF32 drops bits of its operands, and FP8 of its sums. A wrong element would be off by far more.
    const double typical_sum = shape_.repeats * std::sqrt(a_size_);
    double tolerance = std::same_as<Sum, float> ? 0.02 * typical_sum : 1e-9;
    if (std::same_as<Sum, __half>) tolerance = 0.2 * typical_sum;
    const std::vector<Sum> sums = sums_.to_host();
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (!(std::abs(static_cast<double>(sums[i]) - expected[i % expected.size()]) <= tolerance))
        return false;
    }
    return true;
  }

 private:
  static constexpr unsigned values_in_element() {
    if constexpr (SmallFloats<Element>) return Element::values;
    return 1;
  }

  static std::vector<Element> random_matrix(int size) {
    std::mt19937_64 random(size);
    std::normal_distribution<double> normal(0, std::integral<Element> ? 30 : 1);
    std::vector<Element> values(size);
    if constexpr (SmallFloats<Element>) {
      for (Element& each : values) each.bits = static_cast<std::uint8_t>(random() % Element::patterns);
    } else {
      std::ranges::generate(values, [&] { return Element(std::clamp(normal(random), -127.0, 127.0)); });
    }
    return values;
  }

  static std::vector<double> widened(const DeviceArray<Element>& matrix) {
    std::vector<double> values;
    for (const Element each : matrix.to_host()) {
      if constexpr (SmallFloats<Element>) {
        for (unsigned index = 0; index < Element::values; ++index) values.push_back(each.value(index));
      } else {
        values.push_back(static_cast<double>(each));
      }
    }
    return values;
  }

  [[nodiscard]] std::vector<double> product() const {
    const std::vector<double> a = widened(a_);
    std::vector<double> b;
    for (std::size_t index = 0; const double value : widened(b_)) {
      if (!shape_.sparse || index++ % 4 < 2) b.push_back(value);
    }
    const std::ptrdiff_t depth = std::ssize(a) / shape_.rows;
    std::vector<double> sums;
    for (auto row = a.begin(); row != a.end(); row += depth) {
      for (auto column = b.begin(); column != b.end(); column += depth) {
        sums.push_back(shape_.repeats * std::inner_product(row, row + depth, column, 0.0));
      }
    }
    return sums;
  }

  void queue(int rounds) override {
    const auto words = [](const auto& array) { return reinterpret_cast<Word*>(array.data()); };
    kernel_<<<blocks_, threads_>>>(words(a_), words(b_), words(sums_), rounds, 0, probe());
  }

  Kernel kernel_;
  TileShape shape_;
  int blocks_ = multiprocessors();
  int threads_;
  int tiles_;
  // The elements in a row of A, and in a column of B.
  int a_size_ = shape_.steps * words_in_a_step * static_cast<int>(sizeof(Word) / sizeof(Element));
  int b_size_ = a_size_ * (shape_.sparse ? 2 : 1);
  DeviceArray<Element> a_{random_matrix(shape_.rows * a_size_)};
  DeviceArray<Element> b_{random_matrix(shape_.columns * b_size_)};
  DeviceArray<Sum> sums_{static_cast<std::size_t>(tiles_) * shape_.rows * shape_.columns};
};

// Calls `make` with an element of that precision.
template <class Make>
WorkloadPointer with_element_of(Precision precision, Product product, const Make& make) {
  if (product == Product::fp6) return make(Fp6{});
  if (precision == Precision::tensor_fp4) return make(Fp4Pair{});
  if (precision == Precision::tensor_fp64) return make(double{});
  if (precision == Precision::tensor_tf32) return make(float{});
  if (precision == Precision::tensor_fp16) return make(__half{});
  if (precision == Precision::tensor_bf16) return make(__nv_bfloat16{});
  if (precision == Precision::tensor_fp8) return make(__nv_fp8_e4m3{});
  if (precision == Precision::tensor_int8) return make(std::int8_t{});
  throw Unsupported("flopstat has no kernel for this type");
}

}  // namespace flopstat::kernels
