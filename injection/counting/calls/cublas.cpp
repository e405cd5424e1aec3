#include <cctype>

#include "counting/calls/blas.hpp"

namespace flopstat::calls {
namespace {

double triangle(double n) { return n * (n + 1) / 2; }
// With k diagonals beside the main one.
double half_band(const Sizes& s) { return triangle(s.n) - triangle(std::max(s.n - s.k - 1, 0.0)); }
double side(const Sizes& s) { return s.left ? s.m : s.n; }

Problem scal(const Sizes& s) { return {s.n, s.n, s.n}; }
Problem axpy(const Sizes& s) { return {2 * s.n, 2 * s.n, s.n}; }
Problem dot(const Sizes& s) { return {2 * s.n, 2 * s.n, 0}; }
Problem nrm2(const Sizes& s) { return {2 * s.n, s.n, 0}; }
Problem asum(const Sizes& s) { return {s.n, s.n, 0}; }
Problem rot(const Sizes& s) { return {6 * s.n, 2 * s.n, 2 * s.n}; }

Problem gemv(const Sizes& s) { return {2 * s.m * s.n, (s.m * s.n) + std::max(s.m, s.n), std::min(s.m, s.n)}; }
Problem gbmv(const Sizes& s) {
  const double elements = std::min(std::min(s.m, s.n) * (s.k + 1), s.m * s.n);
  return {2 * elements, elements + s.n, s.m};
}
Problem symv(const Sizes& s) { return {2 * s.n * s.n, triangle(s.n) + s.n, s.n}; }
Problem sbmv(const Sizes& s) { return {2 * ((2 * half_band(s)) - s.n), half_band(s) + s.n, s.n}; }
Problem trmv(const Sizes& s) { return {s.n * s.n, triangle(s.n) + s.n, s.n}; }
Problem tbmv(const Sizes& s) { return {(2 * half_band(s)) - s.n, half_band(s) + s.n, s.n}; }
Problem ger(const Sizes& s) { return {2 * s.m * s.n, (s.m * s.n) + s.m + s.n, s.m * s.n}; }
Problem syr(const Sizes& s) { return {2 * triangle(s.n), triangle(s.n) + s.n, triangle(s.n)}; }
Problem syr2(const Sizes& s) { return {4 * triangle(s.n), triangle(s.n) + (2 * s.n), triangle(s.n)}; }

Problem symm(const Sizes& s) { return {2 * s.m * s.n * side(s), triangle(side(s)) + (s.m * s.n), s.m * s.n}; }
Problem trmm(const Sizes& s) { return {s.m * s.n * side(s), triangle(side(s)) + (s.m * s.n), s.m * s.n}; }
Problem syrk(const Sizes& s) { return {2 * s.k * triangle(s.n), s.n * s.k, triangle(s.n)}; }
Problem syr2k(const Sizes& s) { return {4 * s.k * triangle(s.n), 2 * s.n * s.k, triangle(s.n)}; }
Problem getri(const Sizes& s) { return {4 * s.n * s.n * s.n / 3, s.n * s.n, s.n * s.n}; }

// `if_complex` is how many times the operations of the real routine the complex one does.
template <Formula formula, int if_complex = 4>
std::optional<Call> on_vectors(const Arguments& arguments) {
  std::optional<Call> call = describe_blas(arguments, formula, Pipe::vector);
  if (call && call->type.starts_with("complex")) call->flop *= if_complex / 4.0;
  return call;
}

template <Formula formula, Pipe pipe = Pipe::products>
std::optional<Call> on_matrices(const Arguments& arguments) {
  return describe_blas(arguments, formula, pipe);
}

std::optional<Call> grouped_gemm(const Arguments& arguments) {
  const DataType* type = arguments.type("Atype");
  const DataType* result = arguments.type("Ctype");
  if (type == nullptr || result == nullptr) return std::nullopt;
  const std::int64_t groups = arguments.size("group_count");
  Call call{.routine = arguments.routine().name,
            .type = type->name,
            .sizes = {{{"groups", groups}, {"batch", 0}}},
            .precision = product_precision(arguments, *type),
            .is_products = true};
  for (std::int64_t group = 0; group < groups; ++group) {
    const auto at = [&](std::string_view array) {
      return static_cast<double>(arguments.size_at(array, group));
    };
    const Problem each = gemm({at("m_array"), at("n_array"), at("k_array")});
    call.sizes[1].value += arguments.size_at("group_size", group);
    call.flop += at("group_size") * each.flop * type->weight();
    call.read_bytes += at("group_size") * each.read * type->bytes;
    call.written_bytes += at("group_size") * each.written * result->bytes;
  }
  return call;
}

// The functions cublas + prefix + name, each with a twin that ends in _64.
struct Family {
  std::string_view prefixes;  // "-" for none
  std::string_view names;
  std::string_view parameters;
  Routine::Describe describe;
};

constexpr std::string_view all = "S D C Z";
constexpr std::string_view real = "S D";
constexpr std::string_view complex = "C Z";

constexpr auto families = std::to_array<Family>({
    {all, "scal_v2", "_ n _ _ _", on_vectors<scal, 6>},
    {"Cs Zd", "scal_v2", "_ n _ _ _", on_vectors<scal, 2>},
    {"-", "ScalEx", "_ n _ _ _ xType _ _", on_vectors<scal, 6>},
    {all, "axpy_v2", "_ n _ _ _ _ _", on_vectors<axpy>},
    {"-", "AxpyEx", "_ n _ _ _ xType _ _ _ _ _", on_vectors<axpy>},
    {real, "dot_v2", "_ n _ _ _ _ _", on_vectors<dot>},
    {complex, "dotu_v2 dotc_v2", "_ n _ _ _ _ _", on_vectors<dot>},
    {"-", "DotEx DotcEx", "_ n _ xType _ _ _ _ _ _ _", on_vectors<dot>},
    {"S D Sc Dz", "nrm2_v2", "_ n _ _ _", on_vectors<nrm2, 2>},
    {"-", "Nrm2Ex", "_ n _ xType _ _ _ _", on_vectors<nrm2, 2>},
    {"S D Sc Dz", "asum_v2", "_ n _ _ _", on_vectors<asum, 2>},
    {"-", "AsumEx", "_ n _ xType _ _ _ _", on_vectors<asum, 2>},
    {"S D Cs Zd", "rot_v2", "_ n _ _ _ _ _ _", on_vectors<rot, 2>},

    {all, "gemv_v2", "_ _ m n _ _ _ _ _ _ _ _", on_vectors<gemv>},
    {"S D C Z HSH HSS TST TSS", "gemvBatched", "_ _ m n _ _ _ _ _ _ _ _ batchCount", on_vectors<gemv>},
    {"S D C Z HSH HSS TST TSS", "gemvStridedBatched", "_ _ m n _ _ _ strideA _ _ _ _ _ _ _ batchCount",
     on_vectors<gemv>},
    {all, "gbmv_v2", "_ _ m n kl ku _ _ _ _ _ _ _ _", on_vectors<gbmv>},
    {all, "symv_v2", "_ _ n _ _ _ _ _ _ _ _", on_vectors<symv>},
    {complex, "hemv_v2", "_ _ n _ _ _ _ _ _ _ _", on_vectors<symv>},
    {real, "spmv_v2", "_ _ n _ _ _ _ _ _ _", on_vectors<symv>},
    {complex, "hpmv_v2", "_ _ n _ _ _ _ _ _ _", on_vectors<symv>},
    {real, "sbmv_v2", "_ _ n k _ _ _ _ _ _ _ _", on_vectors<sbmv>},
    {complex, "hbmv_v2", "_ _ n k _ _ _ _ _ _ _ _", on_vectors<sbmv>},
    {all, "trmv_v2 trsv_v2", "_ _ _ _ n _ _ _ _", on_vectors<trmv>},
    {all, "tpmv_v2 tpsv_v2", "_ _ _ _ n _ _ _", on_vectors<trmv>},
    {all, "tbmv_v2 tbsv_v2", "_ _ _ _ n k _ _ _ _", on_vectors<tbmv>},
    {real, "ger_v2", "_ m n _ _ _ _ _ _ _", on_vectors<ger>},
    {complex, "geru_v2 gerc_v2", "_ m n _ _ _ _ _ _ _", on_vectors<ger>},
    {all, "syr_v2", "_ _ n _ _ _ _ _", on_vectors<syr>},
    {complex, "her_v2", "_ _ n _ _ _ _ _", on_vectors<syr>},
    {real, "spr_v2", "_ _ n _ _ _ _", on_vectors<syr>},
    {complex, "hpr_v2", "_ _ n _ _ _ _", on_vectors<syr>},
    {all, "syr2_v2", "_ _ n _ _ _ _ _ _ _", on_vectors<syr2>},
    {complex, "her2_v2", "_ _ n _ _ _ _ _ _ _", on_vectors<syr2>},
    {real, "spr2_v2", "_ _ n _ _ _ _ _ _", on_vectors<syr2>},
    {complex, "hpr2_v2", "_ _ n _ _ _ _ _ _", on_vectors<syr2>},

    {all, "gemm_v2", "handle _ _ m n k _ _ _ _ _ _ _ _", on_matrices<gemm>},
    {"H", "gemm", "handle _ _ m n k _ _ _ _ _ _ _ _", on_matrices<gemm>},
    {complex, "gemm3m", "handle _ _ m n k _ _ _ _ _ _ _ _", on_matrices<gemm>},
    {"S C", "gemmEx", "handle _ _ m n k _ _ Atype _ _ _ _ _ _ Ctype _", on_matrices<gemm>},
    {"C", "gemm3mEx", "handle _ _ m n k _ _ Atype _ _ _ _ _ _ Ctype _", on_matrices<gemm>},
    {"-", "GemmEx", "handle _ _ m n k _ _ Atype _ _ _ _ _ _ Ctype _ computeType _", on_matrices<gemm>},
    {"S D C Z H", "gemmBatched", "handle _ _ m n k _ _ _ _ _ _ _ _ batchCount", on_matrices<gemm>},
    {"C", "gemm3mBatched", "handle _ _ m n k _ _ _ _ _ _ _ _ batchCount", on_matrices<gemm>},
    {"-", "GemmBatchedEx", "handle _ _ m n k _ _ Atype _ _ _ _ _ _ Ctype _ batchCount computeType _",
     on_matrices<gemm>},
    {"S D C Z H", "gemmStridedBatched", "handle _ _ m n k _ _ _ strideA _ _ strideB _ _ _ _ batchCount",
     on_matrices<gemm>},
    {"C", "gemm3mStridedBatched", "handle _ _ m n k _ _ _ strideA _ _ strideB _ _ _ _ batchCount",
     on_matrices<gemm>},
    {"-", "GemmStridedBatchedEx",
     "handle _ _ m n k _ _ Atype _ strideA _ _ _ strideB _ _ Ctype _ _ batchCount computeType _",
     on_matrices<gemm>},
    {real, "gemmGroupedBatched", "handle _ _ m_array n_array k_array _ _ _ _ _ _ _ _ group_count group_size",
     grouped_gemm},
    {"-", "GemmGroupedBatchedEx",
     "handle _ _ m_array n_array k_array _ _ Atype _ _ _ _ _ _ Ctype _ group_count group_size computeType",
     grouped_gemm},
    {all, "symm_v2", "handle side _ m n _ _ _ _ _ _ _ _", on_matrices<symm>},
    {complex, "hemm_v2", "handle side _ m n _ _ _ _ _ _ _ _", on_matrices<symm>},
    {all, "syrk_v2", "handle _ _ n k _ _ _ _ _ _", on_matrices<syrk>},
    {complex, "herk_v2", "handle _ _ n k _ _ _ _ _ _", on_matrices<syrk>},
    {all, "syrkx", "handle _ _ n k _ _ _ _ _ _ _ _", on_matrices<syrk>},
    {complex, "herkx", "handle _ _ n k _ _ _ _ _ _ _ _", on_matrices<syrk>},
    {all, "syr2k_v2", "handle _ _ n k _ _ _ _ _ _ _ _", on_matrices<syr2k>},
    {complex, "her2k_v2", "handle _ _ n k _ _ _ _ _ _ _ _", on_matrices<syr2k>},
    {all, "trmm_v2", "handle side _ _ _ m n _ _ _ _ _ _ _", on_matrices<trmm, Pipe::mixed>},
    {all, "trsm_v2", "handle side _ _ _ m n _ _ _ _ _", on_matrices<trmm, Pipe::mixed>},
    {all, "trsmBatched", "handle side _ _ _ m n _ _ _ _ _ batchCount", on_matrices<trmm, Pipe::mixed>},
});

// These have no twins.
constexpr auto lapack_families = std::to_array<Family>({
    {all, "getrfBatched", "handle n _ _ _ _ batchSize", on_matrices<getrf, Pipe::mixed>},
    {all, "getrsBatched", "handle _ n nrhs _ _ _ _ _ _ batchSize", on_matrices<solve, Pipe::mixed>},
    {all, "getriBatched", "handle n _ _ _ _ _ _ batchSize", on_matrices<getri, Pipe::mixed>},
    {all, "geqrfBatched", "handle m n _ _ _ _ batchSize", on_matrices<geqrf, Pipe::mixed>},
});

// In Scnrm2 and Dznrm2 the first letter is the result's.
const DataType* type_of(std::string_view prefix) {
  if (prefix == "Sc" || prefix == "Dz") return blas_type(static_cast<char>(std::toupper(prefix[1])));
  return blas_type(prefix.front());
}

void add(std::vector<Routine>& routines, const Family& family, bool wide) {
  static const auto* const library = new Library{"libcublas", {get_math_mode}};
  for (const std::string_view prefix : words_of(family.prefixes)) {
    for (const std::string_view name : words_of(family.names)) {
      routines.push_back({.library = library,
                          .name = "cublas" + std::string(prefix == "-" ? "" : prefix) + std::string(name) +
                                  (wide ? "_64" : ""),
                          .parameters = Parameters(family.parameters),
                          .describe = family.describe,
                          .type = type_of(prefix),
                          .has_wide_sizes = wide});
    }
  }
}

}  // namespace

void add_cublas(std::vector<Routine>& routines) {
  for (const Family& family : families) {
    add(routines, family, false);
    add(routines, family, true);
  }
  for (const Family& family : lapack_families) add(routines, family, false);
}

}  // namespace flopstat::calls
