#include "stacks/stack_sampler.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "host/libraries.hpp"
#include "host/manners.hpp"
#include "model/hash.hpp"
#include "model/key_table.hpp"
#include "stacks/library_code.hpp"

namespace flopstat {
namespace {

constexpr std::size_t most_cached = 1U << 16U;

}  // namespace

struct StackSampler::Thread {
  struct KnownStack {
    NativeStack stack;
    PlaceId place;
  };

  // A new stack takes some tens of microseconds to read, and a recursive program has ever new ones.
  bool may_read_a_stack() {
    constexpr std::uint64_t at_first = 4096;
    constexpr std::uint64_t launches_for_another = 1024;
    const bool may = stacks_read < at_first + (launches / launches_for_another);
    stacks_read += may ? 1 : 0;
    return may;
  }

  std::uint64_t launches = 0;
  std::uint64_t stacks_read = 0;
  KeyTable<PlaceId, most_cached> python_places;
  KeyTable<OperatorId, most_cached> operators;
  KeyTable<python::ModuleNames::Known, most_cached> modules;
  std::uint32_t modules_revision = 0;
  std::unordered_map<std::uint64_t, std::vector<KnownStack>> native_stacks;
  std::uint64_t nodes_made = 0;
  PlaceId latest_forward = no_place;  // of the launches that followed a new node
  Autograd::Origin latest_backward;   // of the nodes whose forward operation had a launch
};

StackSampler::StackSampler(bool is_on) : is_on_(is_on) {
  is_on_ = is_on &&
           pthread_key_create(&thread_ending_, [](void* each) { delete static_cast<Thread*>(each); }) == 0;
  if (!is_on_) return;
  try {
    if (const std::optional<python::Api> api = python::Api::find()) python_.emplace(*api);
  } catch (const std::runtime_error& error) {
    unknown_python_ = error.what();
  }
  look_for_torch();
}

void StackSampler::look_for_torch() {
  if (!is_on_ || has_torch_) return;
  std::string path;
  for_each_library([&](const dl_phdr_info& library) {
    if (holds_torch_operators(library.dlpi_name)) path = library.dlpi_name;
    return path.empty();
  });
  if (!path.empty()) autograd_ = Autograd::open(path.c_str()).release();
  has_torch_ = !path.empty();
  dlerror();  // ours is not the program's
}

StackSampler::Thread& StackSampler::this_thread() {
  auto* thread = static_cast<Thread*>(pthread_getspecific(thread_ending_));
  if (thread == nullptr) pthread_setspecific(thread_ending_, thread = new Thread);
  return *thread;
}

StackSample StackSampler::at_launch(const void* kernel, StackChoice choice) {
  if (!is_on_) return {};
  Autograd* const autograd = autograd_.load(std::memory_order_acquire);
  const bool is_wanted = choice != StackChoice::skipped;
  if (!is_wanted && autograd == nullptr) return {.choice = choice};
  Thread& thread = this_thread();
  ++thread.launches;
  const std::uint64_t nodes_made = autograd != nullptr ? autograd->nodes_made() : 0;
  const std::optional<Autograd::Node> node = autograd != nullptr ? autograd->current_node() : std::nullopt;
  // Any backward launch may be sampled, so every node's origin is kept.
  const bool follows_a_node = nodes_made != thread.nodes_made;
  const Here now = is_wanted || follows_a_node ? here(thread, node ? nullptr : kernel) : Here{};
  if (follows_a_node) {
    autograd->made(std::exchange(thread.nodes_made, nodes_made), nodes_made,
                   {now.place, std::exchange(thread.latest_forward, now.place)});
  }
  Autograd::Origin origin;
  if (node) origin = node->only_accumulates() ? thread.latest_backward : autograd->origin_of(*node);
  if (node && origin.place == origin.earlier) thread.latest_backward = origin;
  if (!is_wanted || (!node && now.place == no_place)) return {.choice = StackChoice::skipped};

  StackKey key{.place = now.place, .is_backward = node.has_value()};
  // With checkpointing, a backward pass calls modules again.
  if (node && !now.is_in_module && origin.place != no_place) key = {origin.place, origin.earlier, 0, 1};
  if (has_torch_.load(std::memory_order_relaxed)) {
    key.op = operator_of(thread, mix(mix(now.call, reinterpret_cast<std::uintptr_t>(kernel)),
                                     reinterpret_cast<std::uintptr_t>(node ? node->kind : nullptr)));
  }
  return {key, choice};
}

// With no kernel, only Python's frames are of use.
StackSampler::Here StackSampler::here(Thread& thread, const void* kernel) {
  if (python_) {
    const python::ThreadState* state = python_->reader.this_thread();
    if (const python::StackHash stack = python_->reader.hash(state); stack.all != 0)
      return python_place(thread, state, stack);
  }
  const PlaceId place = kernel != nullptr ? native_place(thread, kernel) : no_place;
  return {place, place};
}

StackSampler::Here StackSampler::python_place(Thread& thread, const python::ThreadState* state,
                                              const python::StackHash& stack) {
  python::ModuleNames::Id module = module_of(thread, stack.modules);
  if (const PlaceId* known = thread.python_places.find(mix(stack.all, module)))
    return {*known, stack.innermost, module != 0};
  if (!thread.may_read_a_stack()) return {};
  const ThreadStateGuard guard;
  std::vector<FrameRecord> frames = python_->reader.frames(state);
  module = module_of(thread, python_->reader.hash(state).modules);
  const PlaceId place = book_.add(std::move(frames), module);
  if (thread.python_places.is_full()) thread.python_places.clear();
  return {thread.python_places.add(mix(stack.all, module)) = place, stack.innermost, module != 0};
}

python::ModuleNames::Id StackSampler::module_of(Thread& thread, const python::ModuleCalls& calls) {
  if (calls.all().empty()) return 0;
  python::ModuleNames& names = python_->modules;
  if (std::exchange(thread.modules_revision, names.revision()) != thread.modules_revision ||
      thread.modules.is_full())
    thread.modules.clear();
  const python::Object* innermost = calls.all().front();
  python::ModuleNames::Known& known = thread.modules.add(mix(0, reinterpret_cast<std::uintptr_t>(innermost)));
  if (!known.is_still(innermost)) {
    const ThreadStateGuard guard;
    known = names.find(calls);
  }
  if (known.type != nullptr) names.ask();
  return known.id;
}

PlaceId StackSampler::native_place(Thread& thread, const void* kernel) {
  constexpr std::size_t most_alike = 64;
  const void* base = __builtin_frame_address(0);
  const std::uint64_t key =
      mix(reinterpret_cast<std::uintptr_t>(base), reinterpret_cast<std::uintptr_t>(kernel));
  if (const auto alike = thread.native_stacks.find(key); alike != thread.native_stacks.end()) {
    for (const Thread::KnownStack& known : alike->second) {
      if (known.stack.is_current()) return known.place;
    }
  }
  if (!thread.may_read_a_stack()) return no_place;
  const ThreadStateGuard guard;
  NativeStack stack(base);
  const PlaceId place = book_.add(stack);
  if (thread.stacks_read % (most_cached / 8) == 0) thread.native_stacks.clear();
  if (auto& alike = thread.native_stacks[key]; alike.size() < most_alike)
    alike.push_back({std::move(stack), place});
  return place;
}

// One call in the program, or one kind of node, launches a given kernel through the same operator each time.
OperatorId StackSampler::operator_of(Thread& thread, std::uint64_t key) {
  if (const OperatorId* known = thread.operators.find(key)) return *known;
  if (!thread.may_read_a_stack()) return 0;
  const ThreadStateGuard guard;
  if (thread.operators.is_full()) thread.operators.clear();
  return thread.operators.add(key) = book_.add_operator(NativeStack(__builtin_frame_address(0)));
}

void StackSampler::name_stacks(Profile& profile) {
  book_.name_stacks(profile, python_ ? &python_->modules : nullptr);
  if (profile.attributions.empty()) return;
  if (!unknown_python_.empty())
    profile.notes.push_back("No lines or modules: flopstat cannot read the frames of " + unknown_python_ +
                            ".");
  if (has_torch_ && autograd_ == nullptr)
    profile.notes.emplace_back("Backward work has no module: flopstat cannot read this PyTorch's autograd.");
}

}  // namespace flopstat
