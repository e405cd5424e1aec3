#include "counting/calls/routine.hpp"

#include <algorithm>
#include <ranges>

namespace flopstat::calls {

std::vector<std::string_view> parameter_list(std::string_view names) {
  std::vector<std::string_view> list;
  for (std::size_t start = 0; start < names.size(); start += list.back().size() + 1)
    list.push_back(names.substr(start, names.find(' ', start) - start));
  return list;
}

std::optional<Word> Arguments::find(std::string_view parameter) const {
  const auto found = std::ranges::find(routine_.parameters, parameter);
  if (found == routine_.parameters.end()) return std::nullopt;
  return words_[static_cast<std::size_t>(found - routine_.parameters.begin())];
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
