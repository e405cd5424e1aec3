#include "stacks/stack_book.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <ranges>

#include "stacks/library_code.hpp"

namespace flopstat {
namespace {

constexpr std::size_t most_places = 1U << 14U;
constexpr std::size_t most_frames = 32;  // of a place: the innermost

// "a.b" for "a.b.c" and "a.b.d".
std::string common_parent(const std::string& first, const std::string& second) {
  const std::string one = first + '.';
  const std::string other = second + '.';
  const std::string shared(one.begin(), std::ranges::mismatch(one, other).in1);
  const std::size_t dot = shared.rfind('.');
  return dot == std::string::npos ? "" : shared.substr(0, dot);
}

}  // namespace

bool StackBook::is_full() const { return places_.all().size() >= most_places; }

PlaceId StackBook::add(std::vector<FrameRecord> python_frames, python::ModuleNames::Id module) {
  const auto inward = std::views::reverse(python_frames);
  const auto compiler = std::ranges::find_if(inward, is_torch_compiler_source, &FrameRecord::file);
  Place place{
      .module = module,
      .is_compiled = compiler != inward.end(),
      .is_in_optimizer = std::ranges::any_of(python_frames, is_torch_optimizer_source, &FrameRecord::file)};
  // What is inside the compiler's outermost frame is generated, wherever its cache may be.
  python_frames.erase(python_frames.begin(), compiler.base());
  std::erase_if(python_frames, [](const FrameRecord& frame) { return is_framework_source(frame.file); });
  python_frames.resize(std::min(python_frames.size(), most_frames));
  const std::scoped_lock lock(mutex_);
  if (is_full()) return no_place;
  for (FrameRecord& frame : std::views::reverse(python_frames))
    place.frames.push_back(python_frames_.add(std::move(frame)));
  return static_cast<PlaceId>(places_.add(std::move(place)) + 1);
}

PlaceId StackBook::add(const NativeStack& stack) {
  std::vector<CodeAddress> calls = locate(stack.addresses());
  std::erase_if(calls, [](const CodeAddress& call) { return is_runtime_library(call.file); });
  const std::scoped_lock lock(mutex_);
  if (is_full()) return no_place;
  Place place{.is_native = true};
  for (CodeAddress& call : std::views::reverse(calls)) place.frames.push_back(calls_.add(std::move(call)));
  return static_cast<PlaceId>(places_.add(std::move(place)) + 1);
}

OperatorId StackBook::add_operator(const LoadedCode& torch) {
  constexpr std::size_t beyond_the_innermost = 24;
  std::vector<std::uintptr_t> calls = torch.calls_under_way(beyond_the_innermost);
  const std::scoped_lock lock(mutex_);
  if (operators_.all().size() >= most_places) return 0;
  if (torch_file_.empty()) torch_file_ = torch.file;
  return static_cast<OperatorId>(operators_.add(std::move(calls)) + 1);
}

// It works on a copy of the book's lists, so that launches need not wait for it.
class StackBook::Namer {
 public:
  Namer(StackBook& book, const python::ModuleNames* modules)
      : functions_(book.functions_), modules_(modules) {
    const std::scoped_lock lock(book.mutex_);
    python_frames_ = book.python_frames_.all();
    calls_ = book.calls_.all();
    places_ = book.places_.all();
    operators_ = book.operators_.all();
    torch_file_ = book.torch_file_;
  }

  void name(Profile& profile) {
    std::set<CodeAddress> calls;
    for (const CodeAddress* call : calls_) calls.insert(*call);
    std::set<std::uintptr_t> in_torch;
    for (const auto* offsets : operators_) in_torch.insert(offsets->begin(), offsets->end());
    for (const std::uintptr_t offset : in_torch) calls.insert({torch_file_, offset});
    functions_.learn(calls);
    std::map<std::size_t, std::size_t> by_key;
    for (AttributionRecord& attribution : profile.attributions) {
      std::map<std::size_t, StackShare> merged;
      for (const StackShare& share : attribution.shares) {
        const auto [known, is_new] = by_key.try_emplace(share.stack);
        if (is_new) known->second = stacks_.add(stack_of(StackKey::of(share.stack)));
        merged.try_emplace(known->second, StackShare{known->second}).first->second.merge(share);
      }
      attribution.shares.clear();
      std::ranges::copy(std::views::values(merged), std::back_inserter(attribution.shares));
    }
    for (ReadBackRecord& each : profile.read_backs)
      each.stack = stacks_.add(stack_of(StackKey::of(each.stack)));
    for (const FrameRecord* frame : frames_.all()) profile.frames.push_back(*frame);
    for (const StackRecord* stack : stacks_.all()) profile.stacks.push_back(*stack);
  }

 private:
  StackRecord stack_of(StackKey key) {
    StackRecord stack = at(key.place);
    if (key.earlier != no_place && key.earlier != key.place) {
      const StackRecord earlier = at(key.earlier);
      // Where they part within one function, its later line stands for both.
      auto [end, other] = std::ranges::mismatch(stack.frames, earlier.frames);
      if (end != stack.frames.end()) ++end;
      stack.frames.erase(end, stack.frames.end());
      stack.module = stack.model == earlier.model ? common_parent(stack.module, earlier.module) : "";
      if (stack.model != earlier.model) stack.model.clear();
    }
    stack.op = operator_of(key.op);
    stack.is_backward = key.is_backward != 0;
    return stack;
  }

  StackRecord at(PlaceId id) {
    if (id == no_place) return {};
    const Place& place = *places_.at(id - 1);
    StackRecord stack{.is_compiled = place.is_compiled, .is_in_optimizer = place.is_in_optimizer};
    if (place.is_native) {
      stack.frames = functions_at(place);
      return stack;
    }
    for (const std::size_t frame : place.frames)
      stack.frames.push_back(frames_.add(*python_frames_.at(frame)));
    auto [model, path] = modules_->name(place.module);
    stack.model = std::move(model);
    stack.module = std::move(path);
    return stack;
  }

  // A runtime that is linked statically may have functions with no symbol, so all below its entry are left
  // out.
  std::vector<std::size_t> functions_at(const Place& place) {
    std::vector<std::size_t> frames;
    bool is_in_runtime = false;
    for (const std::size_t number : place.frames) {
      const CodeAddress& call = *calls_.at(number);
      std::string symbol = functions_[call];
      if (is_launch_stub(symbol)) break;
      if (!symbol.empty()) is_in_runtime = is_runtime_function(symbol);
      if (is_in_runtime) continue;
      if (symbol.empty()) {
        const std::filesystem::path file = call.file.empty() ? program_invocation_name : call.file;
        symbol = "(no symbols in " + file.filename().string() + ")";
      }
      const std::size_t frame = frames_.add({.function = std::move(symbol)});
      if (frames.empty() || frames.back() != frame) frames.push_back(frame);
    }
    frames.erase(frames.begin(),
                 frames.end() - static_cast<std::ptrdiff_t>(std::min(frames.size(), most_frames)));
    return frames;
  }

  [[nodiscard]] std::string operator_of(OperatorId id) const {
    if (id == 0) return "";
    for (const std::uintptr_t offset : *operators_.at(id - 1)) {
      if (std::optional<std::string> name = torch_operator(functions_[{torch_file_, offset}]))
        return *std::move(name);
    }
    return "";
  }

  FunctionNames& functions_;
  const python::ModuleNames* modules_;
  std::vector<const FrameRecord*> python_frames_;
  std::vector<const CodeAddress*> calls_;
  std::vector<const Place*> places_;
  std::vector<const std::vector<std::uintptr_t>*> operators_;
  std::string torch_file_;
  Numbered<FrameRecord> frames_;
  Numbered<StackRecord> stacks_;
};

void StackBook::name_stacks(Profile& profile, const python::ModuleNames* modules) {
  const std::scoped_lock turn(naming_);
  Namer(*this, modules).name(profile);
}

}  // namespace flopstat
