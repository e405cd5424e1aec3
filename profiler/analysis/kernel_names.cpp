#include "analysis/kernel_names.hpp"

#include <algorithm>
#include <cctype>
#include <climits>
#include <functional>
#include <map>
#include <numeric>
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

// Numba puts a hundred letters in one.
std::string without_abi_tags(std::string name) {
  for (std::size_t at = 0; (at = name.find("[abi:", at)) != std::string::npos;)
    name.erase(at, std::min(name.find(']', at), name.size()) + 1 - at);
  return name;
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

// Each ends after a run of separators, and together they are the text.
std::vector<std::string> pieces_of(const std::string& text) {
  const auto separates = [](char c) { return std::string_view("_<[, ").find(c) != std::string_view::npos; };
  std::vector<std::string> pieces(1);
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at > 0 && separates(text[at - 1]) && !separates(text[at])) pieces.emplace_back();
    pieces.back() += text[at];
  }
  return pieces;
}

// How many names with a first piece have a piece.
using PieceCounts = std::map<std::pair<std::string, std::string>, int>;

std::string joined(std::span<const std::string> pieces, const std::vector<bool>& kept) {
  std::string text;
  for (std::size_t index = 0; index < pieces.size(); ++index) {
    if (kept[index]) {
      text += pieces[index];
    } else if (index > 0 && kept[index - 1]) {
      text.erase(text.find_last_not_of("_, ") + 1).append("..");
    }
  }
  return text;
}

// "cutlass..256x128_tn_align1": its first piece, and those that fewest like names have.
std::string telling_pieces(const std::string& text, const PieceCounts& counts, std::size_t width) {
  constexpr std::size_t most_pieces = 256;
  const std::vector<std::string> pieces = pieces_of(text);
  if (pieces.size() > most_pieces) return cut_middle(text, width);
  std::vector<std::size_t> order(pieces.size() - 1);
  std::iota(order.begin(), order.end(), 1);
  const auto sharing = [&](std::size_t index) {
    const auto found = counts.find({pieces.front(), pieces[index]});
    return found == counts.end() ? 0 : found->second;
  };
  // The first difference is in what it does, and an alignment is worth knowing even if all have it.
  const auto first_difference =
      std::ranges::find_if(order, [&](std::size_t index) { return sharing(index) < sharing(0); });
  const std::size_t purpose = first_difference == order.end() ? 0 : *first_difference;
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    if (index == purpose || pieces[index].starts_with("align")) return 0;
    const std::string& piece = pieces[index];
    const bool is_a_flag = (piece.size() == 2 && piece.ends_with('_')) || piece == "on_" || piece == "off_";
    return is_a_flag ? INT_MAX : sharing(index);
  });
  std::vector<bool> kept(pieces.size());
  kept.front() = true;
  for (const std::size_t index : order) {
    kept[index] = true;
    kept[index] = joined(pieces, kept).size() <= width;
  }
  std::string label = joined(pieces, kept);
  if (label.size() <= width && std::ranges::count(kept, true) > 1) return label;
  const std::string base = text.substr(0, text.find('<'));
  return cut_middle(base.size() + 4 <= width ? text : base, width);
}

// CUTLASS's kernels are all one template, whose argument is the real name.
std::string without_wrapper(const std::string& plain) {
  const std::size_t inner = plain.find("<cutlass_");
  const bool is_wrapped = plain.starts_with("Kernel") && inner != std::string::npos && plain.ends_with('>');
  return is_wrapped ? plain.substr(inner + 1, plain.size() - inner - 2) : plain;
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
      "BinaryFunctor", "AUnaryFunctor", "BUnaryFunctor", "func_wrapper_t", "gpu_kernel_impl", "gpu_kernel_impl_nocast"};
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
std::string abridge(const Parts& parts, std::span<const Parts> all, const PieceCounts& counts,
                    std::size_t width) {
  if (parts.words.empty()) return telling_pieces(parts.plain, counts, width);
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
  PieceCounts counts;
  for (const std::string& name : names) {
    const std::string plain = without_wrapper(without_namespaces(without_abi_tags(name)));
    const std::vector<std::string> pieces = pieces_of(plain);
    for (const std::string& piece : std::set(pieces.begin(), pieces.end())) ++counts[{pieces.front(), piece}];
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
      return parts[index].plain.size() <= room ? parts[index].plain
                                               : abridge(parts[index], parts, counts, room);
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
