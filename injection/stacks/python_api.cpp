#include "stacks/python_api.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <stdexcept>
#include <string_view>

namespace flopstat::python {
namespace {

// Python 3.8 crashes if it is asked for a pending call without the GIL while it ends.
constexpr auto layouts = std::to_array<Layout>({
    {9, 24, {}, 24, 32, 104, 360, 36, 40, 104, 112, 112, 120, 0},
    {10, 24, {}, 24, 32, 96, 352, 36, 40, 104, 112, 112, 120, 0},
    {11, 56, 8, 48, 32, 56, 72, 48, 72, 112, 120, 128, 136, 184},
    {12, 56, 0, 8, 0, 56, 72, 48, 68, 112, 120, 128, 136, 192},
    {13, 72, {}, 8, 0, 56, 72, 48, 68, 112, 120, 128, 136, 200},
    {14, 72, {}, 8, 0, 56, 80, 48, 68, 112, 120, 128, 136, 208},
    {15, 72, {}, 8, 0, 56, 80, 48, 68, 112, 120, 128, 136, 208},
});

template <class Pointer>
bool look_up(Pointer& pointer, const char* name) {
  pointer = reinterpret_cast<Pointer>(dlsym(RTLD_DEFAULT, name));
  return pointer != nullptr;
}

bool has(const char* name) { return dlsym(RTLD_DEFAULT, name) != nullptr; }

// `version` is such as "3.12.3 (main, ...". Structs still change between alphas and betas.
const Layout& layout_for(std::string_view version) {
  const std::string number(version.substr(0, version.find(' ')));
  const auto* const layout = std::ranges::find_if(layouts, [&](const Layout& each) {
    return number.starts_with("3." + std::to_string(each.minor) + ".");
  });
  if (layout == layouts.end() || number.find_first_of("ab") != std::string::npos)
    throw std::runtime_error("Python " + number);
  if (has("_Py_MergeZeroLocalRefcount")) throw std::runtime_error("a free-threaded Python");
  if (has("_Py_NegativeRefcount")) throw std::runtime_error("a debug build of Python");
  return *layout;
}

}  // namespace

std::string class_name(const Object* object) { return field<const char*>(type_of(object), 24); }

std::optional<Api> Api::find() {
  const char* (*version)() = nullptr;
  if (!look_up(version, "Py_GetVersion")) return std::nullopt;
  Api api{.layout = layout_for(version())};
#define FIND(function) look_up(api.function, #function)
  if (look_up(api.code_type, "PyCode_Type") && look_up(api.string_type, "PyUnicode_Type") &&
      look_up(api.dict_type, "PyDict_Type") && FIND(Py_IsInitialized) && FIND(Py_AddPendingCall) &&
      FIND(PyGILState_GetThisThreadState) && FIND(PyCode_Addr2Line) && FIND(PyUnicode_GetLength) &&
      FIND(PyUnicode_ReadChar) && FIND(Py_IncRef) && FIND(Py_DecRef) && FIND(PyErr_Clear) &&
      FIND(PyInterpreterState_Main) && FIND(PyInterpreterState_ThreadHead) && FIND(PyThreadState_Next) &&
      FIND(PyType_IsSubtype) && FIND(PyObject_GenericGetDict) && FIND(PyDict_GetItemString) &&
      FIND(PyDict_Next) && FIND(PyWeakref_NewRef) && FIND(PyImport_GetModuleDict) &&
      FIND(PyCFunction_NewEx) && FIND(PyObject_CallMethod) && FIND(PyLong_FromLong))
    return api;
#undef FIND
  throw std::runtime_error("a Python that hides its C API");
}

// Python's own encoder allocates, which needs the GIL.
std::string Api::text(const Object* string) const {
  constexpr std::ptrdiff_t longest = 1024;
  std::u32string characters;
  for (std::ptrdiff_t index = 0; index < std::min(PyUnicode_GetLength(string), longest); ++index) {
    const char32_t character = PyUnicode_ReadChar(string, index);
    characters += character >= 0xd800 && character < 0xe000 ? U'\ufffd' : character;
  }
  return std::filesystem::path(characters).string();
}

}  // namespace flopstat::python
