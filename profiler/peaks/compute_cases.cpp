#include "peaks/catalog.hpp"
#include "peaks/ceilings.hpp"

namespace flopstat {
namespace {

using kernels::Arithmetic;
using kernels::Function;
using kernels::Number;
using kernels::Product;

template <class Part>
auto ceiling_of(Part part, double share = 1) {
  return [=](const Setup& setup, double clock_hz) {
    const std::optional<double> whole = ceiling(Hardware::of(setup.gpu), clock_hz, part);
    return whole ? std::optional(*whole * share) : std::nullopt;
  };
}

void add_arithmetic(std::vector<Case>& cases, const std::string& type, Number number, Precision precision) {
  const auto add = [&](const std::string& suffix, const std::string& about, Arithmetic operation) -> Case& {
    const bool fused = operation == Arithmetic::fma;
    Case& added = cases.emplace_back(
        Case{.name = type + suffix,
             .section = Section::vector,
             .about = about + (precision == Precision::fp16 ? ", two lanes at once" : ""),
             .unit = "FLOP/s",
             .make = [=](const Setup&) { return kernels::arithmetic(number, operation); },
             .ceiling = ceiling_of(precision, fused ? 1 : 0.5),
             .counting = fused || precision != Precision::fp16 ? Counting::exact : Counting::instructions,
             .precision = precision});
    if (number == Number::bf16) added.ceiling = ceiling_of(Pipe::bf16, fused ? 1 : 0.5);
    return added;
  };
  Case& fused = add("", "fused multiply-add", Arithmetic::fma);
  fused.datasheet = type;
  if (number != Number::bf16) fused.stands_for = type;
  add("_add", "addition alone", Arithmetic::add);
  add("_mul", "multiplication alone", Arithmetic::multiply);
}

Case function_case(std::string case_name, std::string about, Number number, Function function) {
  Case result{.name = std::move(case_name),
              .section = Section::function,
              .about = std::move(about),
              .unit = "result/s",
              .make = [=](const Setup&) { return kernels::function(number, function); },
              .counting = Counting::multiple,
              .precision = number == Number::fp64 ? Precision::fp64 : Precision::fp32};
  if (function >= Function::exp2) result.ceiling = ceiling_of(Pipe::special);
  return result;
}

// Hopper has wgmma, and Blackwell for data centres tcgen05. Its desktop chips have only mma.sync.
bool has_faster_than_mma(const kernels::Gpu& gpu, Precision precision) {
  return gpu.compute_capability >= 90 && gpu.compute_capability / 10 != 12 &&
         precision != Precision::tensor_fp64;
}

// The B300's FP4 instruction can be half as deep again as ours.
bool has_faster_tcgen05(const kernels::Gpu& gpu, Precision precision) {
  return gpu.compute_capability == 103 && precision == Precision::tensor_fp4;
}

enum class Instruction : std::uint8_t { tcgen05, wgmma, mma, count_ };

Case tensor_case(Precision precision, Instruction by, Product product = Product::plain) {
  constexpr EnumArray<Instruction, const char*> instructions{{"tcgen05", "wgmma", "mma"}};
  constexpr std::array kinds = {"products of random matrices", "products with FP16 sums",
                                "2:4 sparse products", "products of random matrices"};
  const Sums sums = product == Product::fp16_sums ? Sums::fp16 : Sums::usual;
  const bool sparse = product == Product::sparse;
  const std::string peak = product == Product::fp6
                               ? "tensor_fp6"
                               : std::string(peak_name(precision, sums)) + (sparse ? "_sparse" : "");
  Case result{.name = sparse || sums == Sums::fp16 ? peak : peak + "_" + instructions[by],
              .section = Section::tensor,
              .about = std::string(kinds.at(static_cast<std::size_t>(product))) + " by " +
                       (by == Instruction::mma ? "mma.sync" : instructions[by]),
              .unit = is_integer(precision) ? "OP/s" : "FLOP/s",
              .make =
                  [=](const Setup&) {
                    if (by == Instruction::wgmma) return kernels::tensor_by_wgmma(precision);
                    return (by == Instruction::mma ? kernels::tensor_by_mma : kernels::tensor_by_tcgen05)(
                        precision, product);
                  },
              .ceiling =
                  [=](const Setup& setup, double clock_hz) {
                    const std::optional<double> dense =
                        ceiling(Hardware::of(setup.gpu), clock_hz, precision, sums);
                    return dense && sparse ? 2 * *dense : dense;
                  },
              .datasheet = peak,
              .counting = product == Product::plain ? Counting::exact : Counting::not_checked,
              .precision = precision,
              .stands_for = peak,
              .is_untried = by == Instruction::tcgen05 || precision == Precision::tensor_fp4 ||
                            product != Product::plain};
  if (by == Instruction::mma) result.is_lower_bound = has_faster_than_mma;
  if (by == Instruction::tcgen05) result.is_lower_bound = has_faster_tcgen05;
  return result;
}

void add_tensor_cases(std::vector<Case>& cases) {
  using enum Precision;
  for (const Precision precision :
       {tensor_fp64, tensor_tf32, tensor_fp16, tensor_bf16, tensor_fp8, tensor_fp4, tensor_int8}) {
    if (precision != tensor_fp64) cases.push_back(tensor_case(precision, Instruction::tcgen05));
    if (precision != tensor_fp64 && precision != tensor_fp4)
      cases.push_back(tensor_case(precision, Instruction::wgmma));
    cases.push_back(tensor_case(precision, Instruction::mma));
  }
  for (const Instruction by : {Instruction::tcgen05, Instruction::mma})
    cases.push_back(tensor_case(tensor_fp8, by, Product::fp6));
  for (const Precision precision : {tensor_fp16, tensor_fp8})
    cases.push_back(tensor_case(precision, Instruction::mma, Product::fp16_sums));
  for (const Precision precision : {tensor_bf16, tensor_fp8, tensor_int8})
    cases.push_back(tensor_case(precision, Instruction::mma, Product::sparse));
}

Case classic_case(std::string case_name, std::string about, kernels::Classic style) {
  return {.name = std::move(case_name),
          .section = Section::classic,
          .about = std::move(about),
          .unit = "FLOP/s",
          .make = [=](const Setup&) { return kernels::classic(style); },
          .counting = Counting::exact,
          .precision = style == kernels::Classic::dot_product ? Precision::fp64 : Precision::fp32};
}

Case gemm_case(Number number, const std::string& transposes) {
  return {.name = (number == Number::fp64 ? "dgemm_" : "sgemm_") + transposes,
          .section = Section::classic,
          .about = "cuBLAS on square matrices",
          .unit = "FLOP/s",
          .make =
              [=](const Setup&) {
                return kernels::cublas_gemm(number, transposes[0] == 't', transposes[1] == 't');
              },
          .counting = Counting::library,
          .precision = number == Number::fp64 ? Precision::fp64 : Precision::fp32};
}

}  // namespace

std::vector<Case> compute_cases() {
  std::vector<Case> cases;
  add_arithmetic(cases, "fp64", Number::fp64, Precision::fp64);
  add_arithmetic(cases, "fp32", Number::fp32, Precision::fp32);
  add_arithmetic(cases, "fp16", Number::fp16, Precision::fp16);
  add_arithmetic(cases, "bf16", Number::bf16, Precision::fp16);
  cases.insert(
      cases.end(),
      {{.name = "int32",
        .section = Section::vector,
        .about = "integer multiply-add",
        .unit = "OP/s",
        .make = [](const Setup&) { return kernels::integer_multiply_add(); },
        .ceiling = ceiling_of(Pipe::int32),
        .counting = Counting::none},
       function_case("fp64_div", "division, correctly rounded", Number::fp64, Function::divide),
       function_case("fp64_sqrt", "square root, correctly rounded", Number::fp64, Function::square_root),
       function_case("fp32_div", "division, correctly rounded", Number::fp32, Function::divide),
       function_case("fp32_sqrt", "square root, correctly rounded", Number::fp32, Function::square_root),
       function_case("fp32_exp2", "the hardware's approximate 2^x", Number::fp32, Function::exp2),
       function_case("fp32_rsqrt", "the hardware's approximate 1/sqrt(x)", Number::fp32, Function::rsqrt),
       function_case("fp32_sin", "the hardware's approximate sine", Number::fp32, Function::sine)});
  add_tensor_cases(cases);
  return cases;
}

std::vector<Case> classic_cases() {
  using enum kernels::Classic;
  std::vector<Case> cases = {
      classic_case("dependent_chain", "128 FP32 multiply-adds on two variables", dependent_chain),
      classic_case("interleaved_chains", "16 FP32 multiply-add chains in a rolled loop", interleaved_chains),
      classic_case("dot_product", "FP64 vectors of 8 in registers, in a rolled loop", dot_product),
      classic_case("horner", "an FP32 polynomial of 2048 terms", horner)};
  for (const Number number : {Number::fp32, Number::fp64}) {
    for (const char* transposes : {"nn", "nt", "tn", "tt"}) cases.push_back(gemm_case(number, transposes));
  }
  return cases;
}

}  // namespace flopstat
