// The work of BLAS's and LAPACK's routines, from their sizes.
#pragma once

#include "counting/calls/routine.hpp"

namespace flopstat::calls {

// One problem of a batch, as if its numbers were real.
struct Problem {
  double flop = 0;
  double read = 0;  // elements
  double written = 0;
};

// Named as in the routines' parameters, and 0 where one has none. `k` also stands for a band's width, and for
// the number of right-hand sides.
struct Sizes {
  double m = 0;
  double n = 0;
  double k = 0;
  bool left = false;  // the triangular or symmetric matrix is m by m, not n by n
};

using Formula = Problem (*)(const Sizes&);

Problem gemm(const Sizes& sizes);
Problem getrf(const Sizes& sizes);
Problem geqrf(const Sizes& sizes);
Problem solve(const Sizes& sizes);  // with two triangles: getrs and potrs

// What the arithmetic may run on.
enum class Pipe : std::uint8_t { vector, products, mixed };

// Reads the sizes, the batch and the type from the parameters of the usual names.
std::optional<Call> describe_blas(const Arguments& arguments, Formula formula, Pipe pipe);

// Of a product with that cublasComputeType_t.
Precision product_precision(const DataType& type, int compute_type, bool handle_allows_tf32);
// The same, for the routine's `computeType`, if it has one, and its handle.
Precision product_precision(const Arguments& arguments, const DataType& type);

inline constexpr std::string_view get_math_mode = "cublasGetMathMode";

}  // namespace flopstat::calls
