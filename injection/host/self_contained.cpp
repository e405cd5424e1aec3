#include "host/self_contained.hpp"

#include <unwind.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "host/libraries.hpp"

namespace flopstat {
namespace {

// dladdr would search each frame's library for a symbol, which takes milliseconds in PyTorch's.
struct Search {
  std::vector<std::pair<std::uintptr_t, std::size_t>> code;  // of the math libraries: starts and sizes
  bool found = false;
};

_Unwind_Reason_Code look_at_frame(_Unwind_Context* frame, void* argument) {
  Search& search = *static_cast<Search*>(argument);
  const std::uintptr_t address = _Unwind_GetIP(frame);
  search.found =
      std::ranges::any_of(search.code, [&](const auto& each) { return address - each.first < each.second; });
  return search.found ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

bool is_named_as_self_contained(std::string_view symbol) {
  const auto has = [&](const char* part) { return symbol.find(part) != std::string_view::npos; };
  // PyTorch's operators, and the attention kernels of FlashAttention and xFormers.
  constexpr std::array starts = {"_ZN2at6native", "_ZN13pytorch_flash", "_ZN5flash",
                                 "_ZN7cutlass13device_kernelIN5flash", "fmha_cutlass"};
  // The products of cuBLAS and cuDNN, for programs that link them statically.
  constexpr std::array products = {"nvjet_", "_xmma_", "cudnn_generated_"};
  // CUB's algorithms that look back at earlier blocks. Others run any code that the program gives them.
  constexpr std::array looking_back = {"DeviceScan",        "DeviceSelect",   "DeviceRadixSort", "DeviceRle",
                                       "DeviceReduceByKey", "DeviceThreeWay", "DeviceUnique"};
  return std::ranges::any_of(starts, [&](const char* start) { return symbol.starts_with(start); }) ||
         std::ranges::any_of(products, has) || (has("3cub") && std::ranges::any_of(looking_back, has));
}

bool is_named_as_closed_library(std::string_view symbol) {
  constexpr std::array starts = {
      "nvjet_",       "cudnn",           "_ZN5cudnn",      "_ZN8cusparse",      "_ZN8cusolver",
      "_ZN8cutensor", "cublas",          "_ZN8cublasLt",   "ampere_",           "turing_",
      "volta_",       "_Z11regular_fft", "_Z10vector_fft", "_Z13gen_sequenced", "nccl"};
  constexpr std::array parts = {"_xmma_", "cublasGemv", "cublasDot", "cublasNrm2", "cublasAxpy"};
  return std::ranges::any_of(starts, [&](const char* start) { return symbol.starts_with(start); }) ||
         std::ranges::any_of(parts,
                             [&](const char* part) { return symbol.find(part) != std::string_view::npos; });
}

bool is_math_library(std::string_view path) {
  // libcublasmp, libcufftMp and libcusolverMg communicate, and are not among these.
  constexpr std::array names = {"libcublas.",   "libcublasLt.",   "libcudnn",     "libcufft.",   "libcurand.",
                                "libcusparse.", "libcusparseLt.", "libcusolver.", "libcutensor."};
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return std::ranges::any_of(names, [&](const char* name) { return file.starts_with(name); });
}

std::optional<bool> is_called_by_math_library() {
  const LibraryWalk walk;
  if (!walk) return std::nullopt;
  Search search;
  for_each_library([&](const dl_phdr_info& library) {
    if (!is_math_library(library.dlpi_name)) return true;
    for (const auto& segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
      if (segment.p_type == PT_LOAD)
        search.code.emplace_back(library.dlpi_addr + segment.p_vaddr, segment.p_memsz);
    }
    return true;
  });
  if (!search.code.empty()) _Unwind_Backtrace(look_at_frame, &search);
  return search.found;
}

}  // namespace flopstat
