#include "stacks/stack_sampler.hpp"

#include <dlfcn.h>
#include <unistd.h>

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
  [[nodiscard]] bool may_read_a_stack() const {
    constexpr std::uint64_t at_first = 4096;
    constexpr std::uint64_t launches_for_another = 1024;
    return stacks_read < at_first + (launches / launches_for_another);
  }

  // Of the thread that has it now.
  struct Nodes {
    std::uint64_t made = 0;
    std::uint32_t resumptions = 0;
    PlaceId latest_forward = no_place;  // of the launches that followed a new node
    Autograd::Origin latest_backward;   // of the nodes whose forward operation had a launch
  };

  StackSampler* owner;
  Nodes nodes;
  std::uint64_t launches = 0;
  std::uint64_t stacks_read = 0;
  KeyTable<PlaceId, most_cached> python_places;
  KeyTable<OperatorId, most_cached> operators;
  KeyTable<python::ModuleNames::Known, most_cached> modules;
  std::uint32_t modules_revision = 0;
  std::unordered_map<std::uint64_t, std::vector<KnownStack>> native_stacks;
};

StackSampler::StackSampler(bool is_on) : is_on_(is_on), pid_(getpid()) {
  // Some programs start a thread for each step, which would read every stack anew.
  const auto keep_for_the_next = [](void* each) {
    auto* const thread = static_cast<Thread*>(each);
    if (getpid() != thread->owner->pid_) return;
    const std::scoped_lock lock(thread->owner->mutex_);
    thread->owner->spare_.push_back(thread);
  };
  is_on_ = is_on && pthread_key_create(&thread_ending_, keep_for_the_next) == 0;
  if (!is_on_) return;
  try {
    if (const std::optional<python::Api> api = python::Api::find()) python_ = std::make_unique<Python>(*api);
  } catch (const std::runtime_error& error) {
    unknown_python_ = error.what();
  }
  look_for_torch();
}

void StackSampler::look_for_torch() {
  if (!is_on_ || torch_ != nullptr) return;
  std::unique_ptr<LoadedCode> torch;
  for_each_library([&](const dl_phdr_info& library) {
    if (holds_torch_operators(library.dlpi_name)) torch = std::make_unique<LoadedCode>(library);
    return !torch;
  });
  if (!torch) return;
  autograd_ = Autograd::open(torch->file.c_str()).release();
  torch_ = torch.release();
  dlerror();  // ours is not the program's
}

StackSampler::Thread& StackSampler::this_thread() {
  auto* thread = static_cast<Thread*>(pthread_getspecific(thread_ending_));
  if (thread != nullptr) return *thread;
  const std::scoped_lock lock(mutex_);
  if (spare_.empty()) spare_.push_back(new Thread{this});
  thread = spare_.back();
  spare_.pop_back();
  thread->nodes = {};
  pthread_setspecific(thread_ending_, thread);
  return *thread;
}

void StackSampler::at_read_back() {
  if (!is_on_ || !python_) return;
  const PlaceId place = here(this_thread(), nullptr).key.place;
  const std::scoped_lock lock(mutex_);
  ++read_backs_[place];
}

void StackSampler::resume() {
  {
    const std::scoped_lock lock(mutex_);
    read_backs_.clear();
  }
  const std::uint32_t resumptions = ++resumptions_;
  if (const Autograd* autograd = autograd_) this_thread().nodes = {autograd->nodes_made(), resumptions};
}

// Any backward launch may be sampled, so every node's origin is kept.
StackSampler::Here StackSampler::follow_autograd(Autograd& autograd, Thread& thread, const void* kernel,
                                                 bool is_wanted) {
  Thread::Nodes& nodes = thread.nodes;
  const std::uint64_t made = autograd.nodes_made();
  // Only the latest can be of this launch.
  if (const std::uint32_t resumptions = resumptions_.load(std::memory_order_relaxed);
      nodes.resumptions != resumptions)
    nodes = {std::max(nodes.made + 1, made) - 1, resumptions};
  const std::optional<Autograd::Node> node = autograd.current_node();
  Here now = is_wanted || made != nodes.made ? here(thread, node ? nullptr : kernel) : Here{};
  if (node) {
    const Autograd::Origin origin =
        node->only_accumulates() ? nodes.latest_backward : autograd.origin_of(*node);
    if (origin.place == origin.earlier) nodes.latest_backward = origin;
    // With checkpointing, a backward pass calls modules again.
    if (!now.is_in_module) now.key = {origin.place, origin.earlier};
    now.key.is_backward = 1;
    now.call = mix(now.call, reinterpret_cast<std::uintptr_t>(node->kind));
  }
  if (made != nodes.made) {
    autograd.made(std::exchange(nodes.made, made), made,
                  {now.key.place, std::exchange(nodes.latest_forward, now.key.place)});
  }
  return now;
}

StackSample StackSampler::at_launch(const void* kernel, StackChoice choice) {
  if (!is_on_) return {};
  Autograd* const autograd = autograd_.load(std::memory_order_acquire);
  const bool is_wanted = choice != StackChoice::skipped;
  if (!is_wanted && autograd == nullptr) return {.choice = choice};
  Thread& thread = this_thread();
  ++thread.launches;
  Here now =
      autograd != nullptr ? follow_autograd(*autograd, thread, kernel, is_wanted) : here(thread, kernel);
  if (is_wanted && torch_.load(std::memory_order_relaxed) != nullptr)
    now.key.op = operator_of(thread, mix(now.call, reinterpret_cast<std::uintptr_t>(kernel)));
  return {now.key, choice};
}

// With no kernel, only Python's frames are of use.
StackSampler::Here StackSampler::here(Thread& thread, const void* kernel) {
  if (python_) {
    const python::StackReader::OwnFrames frames(python_->reader);
    if (const python::StackHash stack = python_->reader.hash(frames.thread()); stack.all != 0)
      return python_place(thread, frames.thread(), stack);
  }
  const PlaceId place = kernel != nullptr ? native_place(thread, kernel) : no_place;
  return {{place}, place};
}

StackSampler::Here StackSampler::python_place(Thread& thread, const python::ThreadState* state,
                                              const python::StackHash& stack) {
  python::ModuleNames::Id module = module_of(thread, stack.modules);
  if (const PlaceId* known = thread.python_places.find(mix(stack.all, module)))
    return {{*known}, mix(stack.innermost, module), module != 0};
  if (!thread.may_read_a_stack()) return {{}, mix(stack.innermost, module), module != 0};
  const ThreadStateGuard guard;
  ++thread.stacks_read;
  std::vector<FrameRecord> frames = python_->reader.frames(state);
  module = module_of(thread, python_->reader.hash(state).modules);
  const PlaceId place = book_.add(std::move(frames), module);
  thread.python_places[mix(stack.all, module)] = place;
  return {{place}, mix(stack.innermost, module), module != 0};
}

python::ModuleNames::Id StackSampler::module_of(Thread& thread, const python::ModuleCalls& calls) {
  if (calls.all().empty()) return 0;
  python::ModuleNames& names = python_->modules;
  const std::uint32_t revision = names.revision();
  if (std::exchange(thread.modules_revision, revision) != revision) thread.modules.clear();
  const python::Object* innermost = calls.all().front();
  python::ModuleNames::Known& known = thread.modules[hash_address(innermost)];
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
  const LibraryWalk walk;
  if (!walk) return no_place;
  ++thread.stacks_read;
  NativeStack stack(base);
  const PlaceId place = book_.add(stack);
  if (thread.stacks_read % (most_cached / 8) == 0) thread.native_stacks.clear();
  if (auto& alike = thread.native_stacks[key]; alike.size() < most_alike)
    alike.push_back({std::move(stack), place});
  return place;
}

// One call in one module, or one kind of node, launches a given kernel through the same operator each time.
OperatorId StackSampler::operator_of(Thread& thread, std::uint64_t key) {
  if (const OperatorId* known = thread.operators.find(key)) return *known;
  if (!thread.may_read_a_stack()) return 0;
  const ThreadStateGuard guard;
  const LibraryWalk walk;
  if (!walk) return 0;
  ++thread.stacks_read;
  return thread.operators[key] = book_.add_operator(*torch_.load());
}

void StackSampler::name_stacks(Profile& profile) {
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [place, copies] : read_backs_)
      profile.read_backs.push_back({StackKey{place}.number(), copies});
  }
  book_.name_stacks(profile, python_ ? &python_->modules : nullptr);
  if (profile.attributions.empty()) return;
  if (!unknown_python_.empty())
    profile.notes.push_back("No lines or modules: flopstat cannot read the frames of " + unknown_python_ +
                            ".");
  if (torch_ != nullptr && autograd_ == nullptr)
    profile.notes.emplace_back("Backward work has no module: flopstat cannot read this PyTorch's autograd.");
}

}  // namespace flopstat
