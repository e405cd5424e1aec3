#pragma once

#include <pthread.h>

#include <atomic>
#include <memory>

#include "stacks/autograd.hpp"
#include "stacks/stack_book.hpp"

namespace flopstat {

// Tells where in the program a launch comes from. Any thread may use it, without the session's lock.
class StackSampler {
 public:
  // With `is_on` false it does nothing.
  explicit StackSampler(bool is_on);

  // Call it now and then from one thread, since it calls the loader.
  void look_for_torch();

  // Call it once for each launch, whatever the choice. For a stack that it knows, it takes no lock and does
  // no floating-point arithmetic.
  StackSample at_launch(const void* kernel, StackChoice choice);

  // For a copy to the host. It notes only Python's lines.
  void at_read_back();

  // Call it when launches are shown to it again, after some were not.
  void resume();

  // See StackBook.
  void name_stacks(Profile& profile);

 private:
  struct Thread;
  struct Python {
    explicit Python(const python::Api& found) : api(found) {}

    python::Api api;
    python::StackReader reader{api};
    python::ModuleNames modules{api, reader};
  };
  // Of this thread, now.
  struct Here {
    StackKey key;
    std::uint64_t call = 0;  // tells its innermost call from others
    bool is_in_module = false;
  };

  Thread& this_thread();
  Here follow_autograd(Autograd& autograd, Thread& thread, const void* kernel, bool is_wanted);
  Here here(Thread& thread, const void* kernel);
  Here python_place(Thread& thread, const python::ThreadState* state, const python::StackHash& stack);
  python::ModuleNames::Id module_of(Thread& thread, const python::ModuleCalls& calls);
  PlaceId native_place(Thread& thread, const void* kernel);
  OperatorId operator_of(Thread& thread, std::uint64_t key);

  bool is_on_;
  pid_t pid_;
  pthread_key_t thread_ending_{};
  std::mutex mutex_;  // guards the next two
  std::map<PlaceId, std::uint64_t> read_backs_;
  std::vector<Thread*> spare_;  // of threads that have ended
  std::atomic<std::uint32_t> resumptions_ = 0;
  std::unique_ptr<Python> python_;
  std::atomic<const LoadedCode*> torch_ = nullptr;  // never freed
  std::atomic<Autograd*> autograd_ = nullptr;       // likewise
  std::string unknown_python_;
  StackBook book_;
};

}  // namespace flopstat
