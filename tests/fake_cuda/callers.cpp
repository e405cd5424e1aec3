// usage: fake_callers STEPS. A program whose functions launch one kernel with the same arguments.
#include <string>
#include <thread>

#include "kernels.hpp"

// As nvcc makes for each kernel.
extern "C" void plain() { launch_kernel("plain", 1, 1000); }

// NOLINTBEGIN(misc-use-internal-linkage): as a program of several files has them
namespace solver {

void smooth() { plain(); }
void restrict_to_coarse() { plain(); }

void cycle() {
  for (int sweep = 0; sweep < 3; ++sweep) smooth();
  restrict_to_coarse();
}

}  // namespace solver

// As gfortran names a module's procedure.
void residual() asm("__norms_MOD_residual");
void residual() { launch_product(16, 16, 16); }
// NOLINTEND(misc-use-internal-linkage)

int main(int /*argc*/, char** argv) {
  for (int step = 0; step < std::stoi(argv[1]); ++step) solver::cycle();
  std::jthread(residual).join();
}
