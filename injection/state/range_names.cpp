#include "state/range_names.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

#include "host/kept_over_fork.hpp"

namespace flopstat::nvtx {
namespace {

constexpr std::size_t longest_name = 200;
constexpr std::size_t most_handles = 1U << 16U;
constexpr const char* unnamed = "(unnamed)";

constexpr std::array library_domains = {"CCCL",    "CUB",      "cuBLAS",   "cuBLASLt", "cuDNN",
                                        "cuFFT",   "cuSOLVER", "cuSPARSE", "cuTENSOR", "NCCL",
                                        "NVSHMEM", "Thrust",   "TSL",      "XLA"};

constexpr std::uintptr_t past_the_cap = 1;

// By handle. They are read with no lock, and so are whole in a forked child.
constinit std::array<std::atomic<const std::string*>, most_handles> names{};

struct Handles {
  std::mutex mutex;
  std::map<std::string, std::uintptr_t> by_name;
  std::uintptr_t last = past_the_cap;

  void after_fork() {
    if (!mutex.try_lock()) std::construct_at(&by_name);
    std::construct_at(&mutex);
  }
};

void append_utf8(std::string& text, std::uint32_t letter) {
  constexpr std::array<std::uint32_t, 4> first_bits = {0, 0xc0, 0xe0, 0xf0};
  constexpr std::array<std::uint32_t, 3> first_of_each_length = {0x80, 0x800, 0x10000};
  if (letter > 0x10ffff) letter = 0xfffd;
  auto more = static_cast<std::uint32_t>(
      std::ranges::count_if(first_of_each_length, [&](std::uint32_t first) { return letter >= first; }));
  text += static_cast<char>(first_bits.at(more) | (letter >> (6 * more)));
  while (more-- > 0) text += static_cast<char>(0x80U | ((letter >> (6 * more)) & 0x3fU));
}

}  // namespace

std::string range_name(const char* text) {
  std::string_view name = text == nullptr ? "" : std::string_view(text, strnlen(text, longest_name));
  // PyTorch's emit_nvtx numbers each call of an operator.
  name = name.substr(0, std::min(name.find(", seq = "), name.find(", op_id = ")));
  return name.empty() ? unnamed : std::string(name);
}

std::string range_name(const wchar_t* text) {
  std::string narrow;
  for (; text != nullptr && *text != 0 && narrow.size() < longest_name; ++text)
    append_utf8(narrow, static_cast<std::uint32_t>(*text));
  return range_name(narrow.c_str());
}

std::uintptr_t handle_of(const std::string& name) {
  Handles& all = KeptOverFork<Handles>::get();
  const std::scoped_lock lock(all.mutex);
  if (const auto known = all.by_name.find(name); known != all.by_name.end()) return known->second;
  if (all.last + 1 == most_handles) return past_the_cap;
  const std::uintptr_t handle = ++all.last;
  names.at(handle) = &all.by_name.emplace(name, handle).first->first;
  return handle;
}

std::string name_of(std::uintptr_t handle) {
  if (handle == past_the_cap) return "(other ranges)";
  const std::string* const name = handle < most_handles ? names.at(handle).load() : nullptr;
  return name != nullptr ? *name : unnamed;
}

std::uintptr_t domain_named(const std::string& name) {
  const bool of_a_library = std::ranges::any_of(
      library_domains, [&](const char* each) { return strcasecmp(each, name.c_str()) == 0; });
  return of_a_library ? library_domain : library_domain + handle_of(name);
}

}  // namespace flopstat::nvtx
