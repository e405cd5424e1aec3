// On x86-64 and AArch64 Linux, integers and pointers are passed alike, whether a function's parameters are
// fixed or variable, and a function ignores any beyond its own. So one signature serves every routine.
#include "intercept/stand_ins.hpp"

#include <atomic>
#include <cstdarg>
#include <mutex>
#include <tuple>
#include <utility>

namespace flopstat {
namespace {

using calls::Word;

// Enough for every routine of two versions of each library.
constexpr std::size_t slots = 1024;

struct Slot {
  Binding binding;
  Forward forward;
};

std::array<std::atomic<const Slot*>, slots> taken;

[[gnu::noinline]] int gather(std::size_t index, Word first, std::va_list rest) {
  const Slot& slot = *taken[index].load(std::memory_order_acquire);
  ArgumentWords words{first};
  for (std::size_t place = 1; place < slot.binding.routine->parameters.size(); ++place)
    words[place] = va_arg(rest, Word);
  return slot.forward(slot.binding, words);
}

template <std::size_t index>
int stand_in(Word first, ...) {  // NOLINT(cert-dcl50-cpp,modernize-avoid-variadic-functions)
  std::va_list rest;
  va_start(rest, first);
  const int status = gather(index, first, rest);
  va_end(rest);
  return status;
}

constexpr auto stand_ins = []<std::size_t... index>(std::index_sequence<index...>) {
  return std::array<int (*)(Word, ...), slots>{&stand_in<index>...};
}(std::make_index_sequence<slots>());

}  // namespace

void* stand_in_for(Binding binding, Forward forward) {
  static auto* const mutex = new std::mutex;
  const std::scoped_lock lock(*mutex);
  for (std::size_t index = 0; index < slots; ++index) {
    const Slot* slot = taken[index];
    if (slot == nullptr) {
      taken[index] = new Slot{std::move(binding), forward};
      return reinterpret_cast<void*>(stand_ins[index]);
    }
    if (slot->binding.target == binding.target && slot->binding.routine == binding.routine)
      return reinterpret_cast<void*>(stand_ins[index]);
  }
  return nullptr;
}

int call_target(const Binding& binding, const ArgumentWords& arguments) {
  return std::apply(
      [&](auto... words) { return reinterpret_cast<int (*)(decltype(words)...)>(binding.target)(words...); },
      arguments);
}

}  // namespace flopstat
