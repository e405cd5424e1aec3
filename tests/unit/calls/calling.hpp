// Gives a routine the arguments of a call, typed as the library's own header declares them.
#pragma once

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "counting/calls/routine.hpp"

namespace flopstat::calls {

template <class Function>
struct Calling;

template <class Status, class... Parameters>
struct Calling<Status(Parameters...)> {
  const char* name;

  // Its `flop` is 0 if the call is not counted.
  Call operator()(Parameters... values) const {
    const Routine* routine = find_routine(name);
    if (routine == nullptr) throw std::invalid_argument(name);
    Getters getters;
    for (const std::string_view getter : routine->library->getters) getters[getter] = find_getter(getter);
    const std::array<Word, sizeof...(values)> words = {word(values)...};
    const Arguments arguments(*routine, words, getters);
    const std::optional<Call> call =
        routine->describe != nullptr ? routine->describe(arguments) : std::nullopt;
    if (routine->remember != nullptr) routine->remember(arguments);
    return call.value_or(Call{});
  }

 private:
  // A handle needs a GPU.
  static void* find_getter(std::string_view getter) {
    return getter == "cublasGetMathMode" ? nullptr : dlsym(RTLD_DEFAULT, std::string(getter).c_str());
  }

  // The upper half of a register that holds an int is undefined.
  template <class Value>
  static Word word(Value value) {
    if constexpr (std::is_pointer_v<Value>) {
      return reinterpret_cast<Word>(value);
    } else if constexpr (sizeof value == 4) {
      return 0xbad0000000000000 | static_cast<std::uint32_t>(value);
    } else {
      return static_cast<Word>(value);
    }
  }
};

#define CALLING(function) \
  Calling<decltype(function)> { #function }

inline std::string sizes_of(const Call& call) {
  std::string text;
  for (const auto& [label, value] : call.sizes) {
    if (!label.empty()) text += std::string(label) + "=" + std::to_string(value) + " ";
  }
  return text + std::string(call.type);
}

}  // namespace flopstat::calls
