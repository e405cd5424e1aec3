// Prints each parameter block with the size that flopstat sends, the size in the headers that this is
// compiled with, and the room that flopstat gives it.
#include <cstdio>

#include "cuda/params.hpp"

int main() {
  using namespace flopstat;
#define PRINT(Block, last)                                                              \
  std::printf(#Block " %zu %zu %zu\n", Params<Block>().structSize, Block##_STRUCT_SIZE, \
              sizeof(Params<Block>));
  FLOPSTAT_BLOCKS(PRINT)
  return 0;
}
