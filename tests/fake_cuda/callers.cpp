// usage: fake_callers STEPS. An optimised program whose functions launch one kernel with the same arguments.
#include <string>
#include <thread>

#include "kernels.hpp"

// As nvcc makes for each kernel.
extern "C" [[gnu::noipa]] void plain() { launch_kernel("plain", 1, 1000); }

namespace solver {

[[gnu::noipa]] void smooth() { plain(); }
[[gnu::noipa]] void restrict_to_coarse() { plain(); }

[[gnu::noipa]] void cycle() {
  for (int sweep = 0; sweep < 3; ++sweep) smooth();
  restrict_to_coarse();
}

}  // namespace solver

// As gfortran names a module's procedure.
[[gnu::noipa]] void residual() asm("__norms_MOD_residual");
void residual() { launch_product(16, 16, 16); }

int main(int /*argc*/, char** argv) {
  for (int step = 0; step < std::stoi(argv[1]); ++step) solver::cycle();
  std::jthread(residual).join();
}
