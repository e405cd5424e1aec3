#include "analysis/kernel_names.hpp"

#include <algorithm>
#include <cctype>
#include <functional>
#include <map>
#include <set>
#include <sstream>
#include <string_view>

#include "common/symbols.hpp"

namespace flopstat {
namespace {

bool in_identifier(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::string without_namespaces(const std::string& name) {
  std::string result;
  for (const char c : name) {
    result += c;
    if (result.size() < 3 || !result.ends_with("::") || !in_identifier(result[result.size() - 3])) continue;
    result.resize(result.size() - 2);
    while (!result.empty() && in_identifier(result.back())) result.pop_back();
  }
  return result;
}

std::string cut_middle(const std::string& text, std::size_t width) {
  if (text.size() <= width) return text;
  const auto starts_character = [&](std::size_t at) {
    return (static_cast<unsigned char>(text[at]) & 0xc0U) != 0x80U;
  };
  std::size_t head = (width - 2) * 2 / 3;
  std::size_t tail = text.size() - (width - 2 - head);
  while (head > 0 && !starts_character(head)) --head;
  while (tail < text.size() && !starts_character(tail)) ++tail;
  return text.substr(0, head) + ".." + text.substr(tail);
}

// Takes away what libraries put round the word that says what a kernel does.
std::string without_filler(const std::string& word) {
  std::string bare = word;
  for (const char* filler : {"CUDAFunctor_", "CUDAKernelImpl", "Functor", "_kernel_cuda", "_kernel"}) {
    erase_all(bare, filler);
  }
  return bare.empty() ? word : bare;
}

// The words of the template arguments that could say what the kernel does, in order.
std::vector<std::string> telling_words(std::string arguments) {
  // clang-format off
  static const std::set<std::string_view> plumbing = {
      "array", "bool", "char", "const", "double", "false", "float", "int", "lambda", "long", "operator",
      "short", "true", "unsigned", "void",
      // PyTorch's
      "BFloat16", "Half", "ReduceOp", "TensorIterator", "TensorIteratorBase", "TensorListMetadata",
      "func_wrapper_t", "gpu_kernel_impl", "gpu_kernel_impl_nocast"};
  // clang-format on
  std::ranges::replace_if(arguments, std::not_fn(in_identifier), ' ');
  std::istringstream stream(arguments);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) {
    const bool is_name = word.size() > 2 && std::isalpha(static_cast<unsigned char>(word[0])) != 0;
    if (is_name && !plumbing.contains(word)) words.push_back(without_filler(word));
  }
  return words;
}

struct Parts {
  std::string plain;  // the name without namespaces
  std::string base;
  std::vector<std::string> words;
};

// "elementwise..<GeluBackward>": the template's name, and the argument word that fewest of its siblings have.
std::string abridge(const Parts& parts, std::span<const Parts> all, std::size_t width) {
  if (parts.words.empty())
    return cut_middle(parts.base.size() + 4 <= width ? parts.plain : parts.base, width);
  const auto siblings_with = [&](const std::string& word) {
    return std::ranges::count_if(all, [&](const Parts& other) {
      return other.base == parts.base && std::ranges::count(other.words, word) > 0;
    });
  };
  const auto cut_end = [](const std::string& text, std::size_t room) {
    return text.size() <= room ? text : text.substr(0, room - 2) + "..";
  };
  const std::string base = without_filler(parts.base);
  const std::size_t least_base = std::min(base.size(), width * 2 / 5);
  const std::string word = cut_end(std::ranges::min(parts.words, {}, siblings_with), width - 2 - least_base);
  return cut_end(base, width - 2 - word.size()) + "<" + word + ">";
}

}  // namespace

std::vector<std::string> readable_names(std::span<const std::string> symbols) {
  std::vector<std::string> names;
  std::map<std::string, std::set<std::string>> overloads;
  for (const std::string& symbol : symbols) {
    names.push_back(demangle(symbol));
    overloads[without_parameters(names.back())].insert(names.back());
  }
  for (std::string& name : names) {
    if (std::string bare = without_parameters(name); overloads[bare].size() == 1) name = std::move(bare);
  }
  return names;
}

std::vector<std::string> shortened_names(std::span<const std::string> names, std::size_t width) {
  constexpr std::size_t narrowest = 12;
  width = std::max(width, narrowest);
  std::vector<Parts> parts;
  for (const std::string& name : names) {
    const std::string plain = without_namespaces(name);
    const std::size_t arguments = std::min(plain.find('<'), plain.size());
    parts.push_back({plain, plain.substr(0, arguments), telling_words(plain.substr(arguments))});
  }

  std::vector<std::string> labels;
  std::map<std::string, std::vector<std::string_view>>
      users;  // the different names that each label stands for
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string& name = names[index];
    const auto label_within = [&](std::size_t room) {
      if (name.size() <= room) return name;
      return parts[index].plain.size() <= room ? parts[index].plain : abridge(parts[index], parts, room);
    };
    std::vector<std::string_view>& sharing = users[label_within(width)];
    const auto rank = static_cast<std::size_t>(std::ranges::find(sharing, name) - sharing.begin());
    if (rank == sharing.size()) sharing.emplace_back(name);
    const std::string suffix = rank == 0 ? "" : "#" + std::to_string(rank + 1);
    labels.push_back(label_within(width - suffix.size()) + suffix);
  }
  return labels;
}

std::string name_list(std::span<const std::string> names) {
  constexpr std::size_t most_named = 3;
  constexpr std::size_t name_width = 40;
  std::string list;
  for (const std::string& name : shortened_names(names.first(std::min(names.size(), most_named)), name_width))
    list += (list.empty() ? "" : ", ") + name;
  return names.size() > most_named ? list + " and " + std::to_string(names.size() - most_named) + " more"
                                   : list;
}

}  // namespace flopstat
