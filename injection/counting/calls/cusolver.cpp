#include "counting/calls/blas.hpp"

namespace flopstat::calls {
namespace {

Problem potrf(const Sizes& s) { return {s.n * s.n * s.n / 3, s.n * s.n / 2, s.n * s.n / 2}; }

template <Formula formula>
std::optional<Call> describe(const Arguments& arguments) {
  return describe_blas(arguments, formula, Pipe::mixed);
}

struct Family {
  std::string_view name;
  std::string_view typed;    // the parameters of cusolverDnS and its like
  std::string_view generic;  // those of cusolverDnX, if there is one
  Routine::Describe describe;
};

constexpr auto families = std::to_array<Family>({
    {"potrf", "_ _ n _ _ _ _ _", "_ _ _ n dataTypeA _ _ _ _ _ _ _ _", describe<potrf>},
    {"potrs", "_ _ n nrhs _ _ _ _ _", "_ _ _ n nrhs dataTypeA _ _ _ _ _ _", describe<solve>},
    {"getrf", "_ m n _ _ _ _ _", "_ _ m n dataTypeA _ _ _ _ _ _ _ _ _", describe<getrf>},
    {"getrs", "_ _ n nrhs _ _ _ _ _ _", "_ _ _ n nrhs dataTypeA _ _ _ _ _ _ _", describe<solve>},
    {"geqrf", "_ m n _ _ _ _ _ _", "_ _ m n dataTypeA _ _ _ _ _ _ _ _ _ _", describe<geqrf>},
    {"potrfBatched", "_ _ n _ _ _ batchSize", "", describe<potrf>},
    {"potrsBatched", "_ _ n nrhs _ _ _ _ _ batchSize", "", describe<solve>},
});

}  // namespace

void add_cusolver(std::vector<Routine>& routines) {
  static const auto* const library = new Library{"libcusolver", {}};
  for (const Family& family : families) {
    for (const char letter : {'S', 'D', 'C', 'Z', 'X'}) {
      const bool generic = letter == 'X';
      if (generic && family.generic.empty()) continue;
      routines.push_back({.library = library,
                          .name = std::string("cusolverDn") + letter + std::string(family.name),
                          .parameters = Parameters(generic ? family.generic : family.typed),
                          .describe = family.describe,
                          .type = blas_type(letter),
                          .has_wide_sizes = generic});
    }
  }
}

}  // namespace flopstat::calls
