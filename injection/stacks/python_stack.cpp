#include "stacks/python_stack.hpp"

#include <unistd.h>

#include <algorithm>
#include <optional>
#include <string_view>

#include "host/thread_id.hpp"
#include "model/hash.hpp"

namespace flopstat::python {
namespace {

std::atomic<bool> is_ending = false;
std::atomic<int> readers = 0;
std::atomic<pid_t> readers_process = 0;  // a forked child has none of them

// From 3.14 on, a frame keeps flags in the low bits of its references.
Object* reference(const void* frame, std::size_t offset) {
  return reinterpret_cast<Object*>(field<std::uintptr_t>(frame, offset) & ~std::uintptr_t{3});  // NOLINT
}

// The interpreter frees the frames of daemon threads, even during their launches, right after it says that it
// is ending. Its exit functions come well before.
int stop_reading_at_exit(void* argument) {
  static const Api& api = *static_cast<const Api*>(argument);
  constexpr int no_arguments = 4;
  static MethodDef stop{"flopstat_stop_reading_stacks",
                        [](Object*, Object*) {
                          is_ending = true;
                          while (readers > 0 && getpid() == readers_process) usleep(100);
                          return api.PyLong_FromLong(0);
                        },
                        no_arguments, nullptr};
  // Importing it here, between any two of the program's instructions, could wait for a lock.
  if (Object* module = api.PyDict_GetItemString(api.PyImport_GetModuleDict(), "atexit"))
    api.Py_DecRef(
        api.PyObject_CallMethod(module, "register", "N", api.PyCFunction_NewEx(&stop, nullptr, nullptr)));
  api.PyErr_Clear();
  return 0;
}

}  // namespace

StackReader::OwnFrames::OwnFrames(const StackReader& reader) {
  const Api& api = reader.api_;
  // The main thread is the one that ends the interpreter, so it needs no such care.
  static constinit thread_local std::optional<bool> is_main;
  if (!is_main) is_main = thread_id() == getpid();
  is_counted_ = !*is_main;
  if (is_counted_) ++readers;
  if (is_ending || api.Py_IsInitialized() == 0) return;
  thread_ = api.PyGILState_GetThisThreadState();
  static std::atomic_flag is_asked;
  if (thread_ != nullptr && is_counted_ && !is_asked.test() && !is_asked.test_and_set()) {
    readers_process = getpid();
    api.Py_AddPendingCall(stop_reading_at_exit, const_cast<Api*>(&api));
  }
}

StackReader::OwnFrames::~OwnFrames() {
  if (is_counted_) --readers;
}

template <class Visit>
void StackReader::walk(const ThreadState* thread, const Visit& visit) const {
  constexpr int deepest = 256;
  const Layout& layout = api_.layout;
  const void* frame = thread != nullptr ? field<const void*>(thread, layout.top_frame) : nullptr;
  if (frame != nullptr && layout.through) frame = field<const void*>(frame, *layout.through);
  for (int depth = 0; frame != nullptr && depth < deepest; ++depth) {
    // Where C calls Python, there is a frame with no code.
    if (const Object* code = reference(frame, layout.code);
        code != nullptr && type_of(code) == api_.code_type)
      visit(frame, code);
    frame = field<const void*>(frame, layout.previous);
  }
}

std::uint64_t StackReader::hash_of(const void* frame, const Object* code) const {
  constexpr unsigned is_function = 1;  // CO_OPTIMIZED
  const Layout& layout = api_.layout;
  const std::uint64_t hash =
      mix(reinterpret_cast<std::uintptr_t>(code), field<std::uint32_t>(frame, layout.instruction));
  if ((field<unsigned>(code, layout.flags) & is_function) != 0) return hash;
  // A notebook compiles each statement by itself, often to the address of the one before.
  constexpr std::size_t size_of_bytes = 16;
  constexpr std::size_t data_of_bytes = 32;
  const auto* table = field<const char*>(code, layout.line_table);
  const std::string_view lines(table + data_of_bytes, field<std::size_t>(table, size_of_bytes));
  std::uint64_t source = field<unsigned>(code, layout.first_line);
  const auto* file = field<const Object*>(code, layout.file);
  const std::ptrdiff_t length = api_.PyUnicode_GetLength(file);
  // A cell's name ends in a hash of its text.
  for (std::ptrdiff_t index = std::max<std::ptrdiff_t>(length - 10, 0); index < length; ++index)
    source = (source * 131) + api_.PyUnicode_ReadChar(file, index);
  return mix(mix(hash, source), std::hash<std::string_view>{}(lines.substr(0, 16)));
}

StackHash StackReader::hash(const ThreadState* thread) const {
  const Object* module_call = module_call_.load(std::memory_order_relaxed);
  StackHash result;
  walk(thread, [&](const void* frame, const Object* code) {
    result.all = mix(result.all, hash_of(frame, code));
    if (result.innermost == 0) result.innermost = result.all;
    if (field<const Object*>(code, api_.layout.name) != module_call) return;
    if (Object* self = reference(frame, api_.layout.locals)) result.modules.add(self);
  });
  return result;
}

int StackReader::line_of(const void* frame, const Object* code) const {
  const Layout& layout = api_.layout;
  if (layout.minor <= 10)
    return api_.PyCode_Addr2Line(code, field<int>(frame, layout.instruction) * (layout.minor == 10 ? 2 : 1));
  const char* bytecode = reinterpret_cast<const char*>(code) + layout.bytecode;
  return api_.PyCode_Addr2Line(code,
                               static_cast<int>(field<const char*>(frame, layout.instruction) - bytecode));
}

std::vector<FrameRecord> StackReader::frames(const ThreadState* thread) {
  const Layout& layout = api_.layout;
  std::vector<FrameRecord> frames;
  walk(thread, [&](const void* frame, const Object* code) {
    const FrameRecord& added =
        frames.emplace_back(api_.text(field<const Object*>(code, layout.qualified_name)),
                            api_.text(field<const Object*>(code, layout.file)),
                            static_cast<std::uint32_t>(std::max(line_of(frame, code), 0)));
    if (added.function.ends_with("_wrapped_call_impl") && added.file.ends_with("torch/nn/modules/module.py"))
      module_call_ = field<const Object*>(code, layout.name);
  });
  return frames;
}

}  // namespace flopstat::python
