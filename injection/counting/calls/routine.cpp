#include "counting/calls/routine.hpp"

#include <algorithm>
#include <ranges>

#include "model/hash.hpp"

namespace flopstat::calls {

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t start = 0; start < text.size(); start += words.back().size() + 1)
    words.push_back(text.substr(start, text.find(' ', start) - start));
  return words;
}

Parameters::Parameters(std::string_view names) : names_(words_of(names)) {
  for (std::size_t place = 0; place < size(); ++place) hashes_.at(place) = hash_text(names_[place]);
}

std::optional<std::size_t> Parameters::place_of(std::string_view name) const {
  const auto hashes = std::span(hashes_).first(size());
  const auto found = std::ranges::find(hashes, hash_text(name));
  return found != hashes.end() ? std::optional<std::size_t>(found - hashes.begin()) : std::nullopt;
}

std::optional<Word> Arguments::find(std::string_view parameter) const {
  const std::optional<std::size_t> place = routine_.parameters.place_of(parameter);
  return place ? std::optional(words_[*place]) : std::nullopt;
}

std::int64_t Arguments::size(std::string_view parameter, std::int64_t otherwise) const {
  const std::optional<Word> word = find(parameter);
  if (!word) return otherwise;
  return routine_.has_wide_sizes ? static_cast<std::int64_t>(*word) : static_cast<int>(*word);
}

std::int64_t Arguments::wide(std::string_view parameter, std::int64_t otherwise) const {
  return static_cast<std::int64_t>(find(parameter).value_or(otherwise));
}

int Arguments::code(std::string_view parameter, int otherwise) const {
  return static_cast<int>(find(parameter).value_or(otherwise));
}

std::int64_t Arguments::size_at(std::string_view array, std::int64_t index) const {
  if (pointer(array) == nullptr) return 0;
  return routine_.has_wide_sizes ? pointer<const std::int64_t>(array)[index]
                                 : pointer<const int>(array)[index];
}

const DataType* Arguments::type(std::string_view parameter) const {
  return has(parameter) ? cuda_type(code(parameter)) : routine_.type;
}

const std::vector<Routine>& all_routines() {
  // Never destroyed: the program calls its libraries from its own static destructors too.
  static const auto* const all = [] {
    auto* routines = new std::vector<Routine>;
    for (const auto add :
         {add_cublas, add_cublas_lt, add_cudnn, add_cudnn_graphs, add_cufft, add_cusolver, add_cusparse})
      add(*routines);
    std::ranges::sort(*routines, {}, &Routine::name);
    return routines;
  }();
  return *all;
}

const Routine* find_routine(std::string_view name) {
  if (!name.starts_with("cu")) return nullptr;
  const std::vector<Routine>& all = all_routines();
  const auto found = std::ranges::lower_bound(all, name, std::less{}, &Routine::name);
  return found != all.end() && found->name == name ? &*found : nullptr;
}

}  // namespace flopstat::calls
