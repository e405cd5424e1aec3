#include "intercept/library_calls.hpp"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "host/imports.hpp"
#include "host/libraries.hpp"
#include "host/manners.hpp"
#include "host/self_contained.hpp"
#include "intercept/stand_ins.hpp"

// What the program's dlsym becomes. Where it has no stand-in to give, it jumps to the real one, whose answer
// depends on who called it.
extern "C" {
[[gnu::visibility("hidden")]] void* flopstat_dlsym(void* handle, const char* name);
[[gnu::visibility("hidden"), gnu::used]] void* flopstat_find_stand_in(void* handle,
                                                                      const char* name) noexcept;
}

#ifdef __x86_64__
asm(R"(
  .pushsection .text
  .globl flopstat_dlsym
  .hidden flopstat_dlsym
  .type flopstat_dlsym, @function
flopstat_dlsym:
  .cfi_startproc
  endbr64
  sub $24, %rsp
  .cfi_adjust_cfa_offset 24
  mov %rdi, (%rsp)
  mov %rsi, 8(%rsp)
  call flopstat_find_stand_in
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  add $24, %rsp
  .cfi_adjust_cfa_offset -24
  test %rax, %rax
  jz 1f
  ret
1:
  jmp dlsym@PLT
  .cfi_endproc
  .size flopstat_dlsym, . - flopstat_dlsym
  .popsection
)");
#endif

namespace flopstat {
namespace {

using calls::Routine;

CallHook call_hook = nullptr;
std::atomic<bool> intercepting = false;
std::atomic<bool> describing = false;
// In a routine, or in our own part of dlsym, where an allocator may call dlsym again.
constinit thread_local bool is_inside = false;

class Inside {
 public:
  Inside() { is_inside = true; }
  ~Inside() { is_inside = false; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;
};

// It never calls the loader, whose lock may be held by a constructor that waits for this thread.
int forward(const Binding& binding, const ArgumentWords& words) {
  if (!intercepting.load(std::memory_order_acquire) || is_inside) return call_target(binding, words);
  const Inside inside;
  const Routine& routine = *binding.routine;
  const calls::Arguments arguments(routine, words, binding.getters);
  std::optional<Call> call;
  if (routine.describe != nullptr && describing.load(std::memory_order_relaxed))
    run_unnoticed([&] { call = routine.describe(arguments); });
  if (call) call->set_key();
  const auto make_call = [&] { return call_target(binding, words); };
  const int status = call ? call_hook(*call, make_call) : make_call();
  if (status == 0 && routine.remember != nullptr) run_unnoticed([&] { routine.remember(arguments); });
  return status;
}

// A wheel's copy has a hash in its name: libcublas-0123abcd.so.12.
bool is_file_of(const calls::Library& library, std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return file.substr(0, file.find_first_of(".-")) == library.file;
}

// Null unless `target` is NVIDIA's own: another tool's function of that name may do anything.
void* stand_in(const Routine& routine, void* target) {
  Dl_info found{};
  if (target == nullptr || dladdr(target, &found) == 0 || !is_file_of(*routine.library, found.dli_fname))
    return nullptr;
  // It is never closed, so no other code can come to be at the target's address.
  void* const library = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  Binding binding{&routine, target, {}};
  for (const std::string_view getter : routine.library->getters)
    binding.getters[getter] = dlsym(library, std::string(getter).c_str());
  return stand_in_for(std::move(binding), forward);
}

// What the loader will bind the import to, or null if that is in doubt.
void* lazy_target(const Routine& routine, const Import& import) {
  const void* const global = dlsym(RTLD_DEFAULT, routine.name.c_str());
  for (const std::string& file : import.needed) {
    void* const library =
        is_file_of(*routine.library, file) ? dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (library == nullptr) continue;
    void* const own = dlsym(library, routine.name.c_str());
    return global == nullptr || global == own ? own : nullptr;
  }
  return nullptr;
}

bool is_nvidias(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  constexpr std::array others = {"libcuda.", "libcudart", "libcupti", "libnv", "libnccl"};
  return is_math_library(path) ||
         std::ranges::any_of(others, [&](auto start) { return file.starts_with(start); });
}

bool may_apply(std::string_view name) { return name == "dlsym" || calls::find_routine(name) != nullptr; }

void* replacement(const Import& import) {
  if (is_nvidias(import.importer)) return nullptr;
  const Routine* routine = calls::find_routine(import.name);
#ifdef __x86_64__
  if (routine == nullptr) return reinterpret_cast<void*>(flopstat_dlsym);
#endif
  if (routine == nullptr) return nullptr;
  void* const found =
      stand_in(*routine, import.target != nullptr ? import.target : lazy_target(*routine, import));
  dlerror();  // ours is not the program's
  return found;
}

}  // namespace

void intercept_library_calls(CallHook hook) {
  // Our own unwinder aborts unless it has run before the program's takes an exception through a stand-in.
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
  call_hook = hook;
  calls::all_routines();
  add_redirection({may_apply, replacement});
  intercepting = true;
}

void describe_library_calls(bool describes) { describing = describes; }

void stop_intercepting_calls() { intercepting = false; }

}  // namespace flopstat

void* flopstat_find_stand_in(void* handle, const char* name) noexcept {
  using namespace flopstat;
  if (handle == RTLD_NEXT || !intercepting || is_inside || is_forking()) return nullptr;
  const Inside inside;
  void* found = nullptr;
  run_unnoticed([&] {
    // What a program has just opened, it next looks into.
    redirect_imports_of(handle);
    if (const Routine* routine = calls::find_routine(name)) found = stand_in(*routine, dlsym(handle, name));
    dlerror();
  });
  return found;
}
