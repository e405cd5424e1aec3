#include "state/open_ranges.hpp"

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <list>
#include <memory>
#include <mutex>
#include <ranges>
#include <set>
#include <utility>

#include "host/kept_over_fork.hpp"
#include "host/thread_id.hpp"

namespace flopstat::open_ranges {
namespace {

// Further ranges are left out of the path. A program that never closes its ranges needs no more memory.
constexpr std::size_t deepest = 32;

using Names = std::vector<std::string>;

struct Pushed {
  Domain domain;
  std::string name;
  std::uint64_t id;
};

struct Thread {
  std::uint64_t number = 0;
  bool is_main = false;
  bool is_autograd = false;
  bool launches = false;
  std::vector<Pushed> pushed;
  std::uint64_t too_deep = 0;
};

struct Started {
  std::uint64_t id;
  std::uint64_t thread;
  std::string name;
};

void forget_thread(void* thread);

struct State {
  // Unlike a thread_local's destructor, this one spares the main thread's static destructors.
  State() { pthread_key_create(&key, forget_thread); }
  void after_fork();

  std::mutex mutex;  // guards all below
  pthread_key_t key{};
  std::list<Thread> threads;
  std::vector<Started> started;
  std::uint64_t last_id = 0;
  Events untaken;
  bool keeps_events = false;
};

State& state() { return KeptOverFork<State>::get(); }

std::int64_t steady_nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// With no names, it is an exit.
void add_event(State& all, std::uint64_t id, Names names = {}) {
  constexpr std::size_t most_untaken = 1U << 18U;
  std::vector<RangeEvent>& events = all.untaken.events;
  if (names.empty() && !all.keeps_events) {
    std::erase_if(events, [&](const RangeEvent& each) { return each.visit == id; });
  } else if (events.size() < most_untaken) {
    events.push_back({id, steady_nanoseconds(), std::move(names)});
  } else {
    all.untaken.lacks_some = true;
  }
}

void forget_thread(void* thread) {
  const std::scoped_lock lock(state().mutex);
  for (const Pushed& range : static_cast<Thread*>(thread)->pushed) add_event(state(), range.id);
  state().threads.remove_if([&](const Thread& each) { return &each == thread; });
  ++changes;
}

// Only the thread that forked is left.
void State::after_fork() {
  if (!mutex.try_lock()) {
    // What another thread was changing is left behind. Only this thread changes its own entry.
    std::construct_at(&threads);
    std::construct_at(&started);
    std::construct_at(&untaken);
    if (const auto* own = static_cast<const Thread*>(pthread_getspecific(key)))
      pthread_setspecific(key, &threads.emplace_back(*own));
  }
  threads.remove_if([&](const Thread& each) { return &each != pthread_getspecific(key); });
  for (Thread& thread : threads) thread.is_main = true;
  keeps_events = false;
  std::construct_at(&mutex);
}

Thread& this_thread(State& all) {
  if (void* known = pthread_getspecific(all.key)) return *static_cast<Thread*>(known);
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  Thread& thread = all.threads.emplace_back(
      Thread{.number = ++all.last_id,
             .is_main = thread_id() == getpid(),
             .is_autograd = std::string_view(name.data()).starts_with("pt_autograd")});
  pthread_setspecific(all.key, &thread);
  return thread;
}

int depth(const Thread& thread, Domain domain) {
  return static_cast<int>(std::ranges::count(thread.pushed, domain, &Pushed::domain));
}

Names names_of(const Thread& thread) {
  Names names;
  for (const Pushed& range : thread.pushed) names.push_back(range.name);
  return names;
}

Names the_only(const std::set<Names>& paths) {
  if (paths.size() > 1) return {ambiguous};
  return paths.empty() ? Names{} : *paths.begin();
}

// PyTorch launches backward kernels from a thread of its own, while the thread that called backward() waits.
// That is the main one, or another that launches kernels.
Names of_callers_of_backward(const State& all) {
  std::set<Names> paths;
  for (const Thread& thread : all.threads) {
    const bool open = !thread.pushed.empty();
    if (!thread.is_autograd && (thread.is_main ? thread.launches || open : thread.launches && open))
      paths.insert(names_of(thread));
  }
  return the_only(paths);
}

Names started_by(const State& all, std::uint64_t thread) {
  Names names;
  for (const Started& range : all.started) {
    if (range.thread == thread) names.push_back(range.name);
  }
  return names;
}

Names pushed_for(const State& all, const Thread& thread) {
  Names names = thread.is_autograd ? of_callers_of_backward(all) : Names{};
  for (const Pushed& range : thread.pushed) names.push_back(range.name);
  return names;
}

// Ranges that one thread started are taken to nest. A thread's own come before another's.
Names of_the_process(const State& all, const Thread& launcher) {
  if (Names own = started_by(all, launcher.number); !own.empty()) return own;
  std::set<Names> paths;
  for (const Started& range : all.started) paths.insert(started_by(all, range.thread));
  return the_only(paths);
}

}  // namespace

int push(Domain domain, std::string name) {
  State& all = state();
  const std::scoped_lock lock(all.mutex);
  Thread& thread = this_thread(all);
  const int level = depth(thread, domain);
  if (thread.pushed.size() == deepest) return level + static_cast<int>(thread.too_deep++);
  thread.pushed.push_back({domain, std::move(name), ++all.last_id});
  add_event(all, all.last_id, pushed_for(all, thread));
  ++changes;
  return level;
}

int pop(Domain domain) {
  State& all = state();
  const std::scoped_lock lock(all.mutex);
  Thread& thread = this_thread(all);
  if (thread.too_deep > 0) return depth(thread, domain) + static_cast<int>(--thread.too_deep);
  const auto latest = std::ranges::find(std::views::reverse(thread.pushed), domain, &Pushed::domain);
  if (latest == thread.pushed.rend()) return -1;
  add_event(all, latest->id);
  thread.pushed.erase(std::next(latest).base());
  ++changes;
  return depth(thread, domain);
}

std::uint64_t start(std::string name) {
  State& all = state();
  const std::scoped_lock lock(all.mutex);
  const std::uint64_t thread = this_thread(all).number;
  ++all.last_id;
  if (all.started.size() < deepest) {
    all.started.push_back({all.last_id, thread, std::move(name)});
    add_event(all, all.last_id, started_by(all, thread));
  }
  ++changes;
  return all.last_id;
}

void end(std::uint64_t range) {
  State& all = state();
  const std::scoped_lock lock(all.mutex);
  if (std::erase_if(all.started, [&](const Started& each) { return each.id == range; }) > 0)
    add_event(all, range);
  ++changes;
}

std::vector<std::string> of_a_launch() {
  State& all = state();
  const std::scoped_lock lock(all.mutex);
  Thread& thread = this_thread(all);
  thread.launches = true;
  if (Names names = pushed_for(all, thread); !names.empty()) return names;
  return of_the_process(all, thread);
}

void keep_events() {
  const std::scoped_lock lock(state().mutex);
  state().keeps_events = true;
}

Events take_events(std::int64_t now) {
  if (changes == 0) return {};
  const std::int64_t origin = steady_nanoseconds() - now;
  std::unique_lock lock(state().mutex);
  Events taken = std::exchange(state().untaken, {});
  lock.unlock();
  for (RangeEvent& event : taken.events)
    event.nanoseconds = std::max<std::int64_t>(event.nanoseconds - origin, 0);
  return taken;
}

}  // namespace flopstat::open_ranges
