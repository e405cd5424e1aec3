// The public functions of NVIDIA's math libraries that flopstat reads. docs/libraries.md gives the formulas.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "counting/calls/data_type.hpp"
#include "model/call.hpp"

namespace flopstat::calls {

class Arguments;

// An integer or a pointer, as a register or the stack holds it. No routine takes anything else.
using Word = std::uintptr_t;
inline constexpr std::size_t most_parameters = 24;

// "a b c" gives three.
std::vector<std::string_view> words_of(std::string_view text);

// All of a routine's, named as in the library's header or "_".
class Parameters {
 public:
  explicit Parameters(std::string_view names);

  [[nodiscard]] std::size_t size() const { return names_.size(); }
  [[nodiscard]] std::string_view operator[](std::size_t place) const { return names_[place]; }
  [[nodiscard]] std::optional<std::size_t> place_of(std::string_view name) const;

 private:
  std::vector<std::string_view> names_;
  // A call looks up a dozen, and comparing names would miss the cache for each.
  std::array<std::uint64_t, most_parameters> hashes_{};
};

struct Library {
  std::string_view file;                  // its name up to ".so"
  std::vector<std::string_view> getters;  // what its routines ask of it
};

struct Routine {
  // Nothing if the sizes do not tell the work.
  using Describe = std::optional<Call> (*)(const Arguments&);
  // After a call that succeeded, and whose arguments say what later calls will do.
  using Remember = void (*)(const Arguments&);

  const Library* library = nullptr;
  std::string name;
  Parameters parameters;
  Describe describe = nullptr;
  Remember remember = nullptr;
  const DataType* type = nullptr;  // if its name gives it
  bool has_wide_sizes = false;     // they have 64 bits
};

// A loaded library's getters, by name.
using Getters = std::map<std::string_view, void*>;

class Arguments {
 public:
  Arguments(const Routine& routine, std::span<const Word> words, const Getters& getters)
      : routine_(routine), words_(words), getters_(getters) {}

  [[nodiscard]] const Routine& routine() const { return routine_; }
  [[nodiscard]] bool has(std::string_view parameter) const { return find(parameter).has_value(); }

  // Each gives `otherwise`, or null, where the routine has no such parameter.
  [[nodiscard]] std::int64_t size(std::string_view parameter, std::int64_t otherwise = 0) const;
  [[nodiscard]] std::int64_t wide(std::string_view parameter, std::int64_t otherwise = 0) const;
  [[nodiscard]] int code(std::string_view parameter, int otherwise = -1) const;
  template <class T = void>
  [[nodiscard]] T* pointer(std::string_view parameter) const {
    return reinterpret_cast<T*>(find(parameter).value_or(0));  // NOLINT(performance-no-int-to-ptr)
  }
  // One of an array of sizes in the host's memory, or 0 if the array is null.
  [[nodiscard]] std::int64_t size_at(std::string_view array, std::int64_t index) const;
  // That of the cudaDataType parameter, or else the routine's own.
  [[nodiscard]] const DataType* type(std::string_view parameter) const;

  // Calls the library. True if that succeeded.
  template <class... Values>
  [[nodiscard]] bool ask(std::string_view getter, Values... values) const {
    void* const function = getters_.at(getter);
    return function != nullptr && reinterpret_cast<int (*)(Values...)>(function)(values...) == 0;
  }

 private:
  [[nodiscard]] std::optional<Word> find(std::string_view parameter) const;

  const Routine& routine_;
  std::span<const Word> words_;
  const Getters& getters_;
};

// Null for any other function.
const Routine* find_routine(std::string_view name);
const std::vector<Routine>& all_routines();

void add_cublas(std::vector<Routine>& routines);
void add_cublas_lt(std::vector<Routine>& routines);
void add_cudnn(std::vector<Routine>& routines);
void add_cudnn_graphs(std::vector<Routine>& routines);
void add_cufft(std::vector<Routine>& routines);
void add_cusolver(std::vector<Routine>& routines);
void add_cusparse(std::vector<Routine>& routines);

}  // namespace flopstat::calls
