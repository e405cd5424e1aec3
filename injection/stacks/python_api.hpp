// The interpreter in this process. We link with none, so its functions are looked up and its structs are read
// by their offsets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

namespace flopstat::python {

struct Object;
struct ThreadState;
struct Interpreter;

template <class Field>
Field field(const void* of, std::size_t offset) {
  Field value;
  std::memcpy(static_cast<void*>(&value), static_cast<const std::byte*>(of) + offset,
              sizeof value);  // NOLINT
  return value;
}

inline const Object* type_of(const Object* object) { return field<const Object*>(object, 8); }
std::string class_name(const Object* object);

// Offsets in a 64-bit CPython with the GIL. tests/integration/test_callers.py runs each.
struct Layout {
  int minor;
  std::size_t top_frame;               // in a thread's state
  std::optional<std::size_t> through;  // in what that points to, if it is not the frame itself
  // In a frame.
  std::size_t previous, code, instruction, locals;
  // In a code object.
  std::size_t flags, first_line, file, name, qualified_name, line_table, bytecode;
};

struct MethodDef {
  const char* name;
  Object* (*function)(Object*, Object*);
  int flags;
  const char* doc;
};

// NOLINTBEGIN(readability-identifier-naming): CPython's names
struct Api {
  // Nothing without Python. Throws std::runtime_error for one whose structs are unknown.
  static std::optional<Api> find();

  // Of a str.
  [[nodiscard]] std::string text(const Object* string) const;

  Layout layout;
  const Object* code_type;
  const Object* string_type;
  const Object* dict_type;

  // These need no GIL.
  int (*Py_IsInitialized)();
  int (*Py_AddPendingCall)(int (*)(void*), void*);
  ThreadState* (*PyGILState_GetThisThreadState)();
  int (*PyCode_Addr2Line)(const Object*, int);
  std::ptrdiff_t (*PyUnicode_GetLength)(const Object*);
  char32_t (*PyUnicode_ReadChar)(const Object*, std::ptrdiff_t);

  // These do.
  void (*Py_IncRef)(Object*);
  void (*Py_DecRef)(Object*);
  void (*PyErr_Clear)();
  Interpreter* (*PyInterpreterState_Main)();
  ThreadState* (*PyInterpreterState_ThreadHead)(Interpreter*);
  ThreadState* (*PyThreadState_Next)(ThreadState*);
  int (*PyType_IsSubtype)(const Object*, const Object*);
  Object* (*PyObject_GenericGetDict)(Object*, void*);
  Object* (*PyDict_GetItemString)(Object*, const char*);
  int (*PyDict_Next)(Object*, std::ptrdiff_t*, Object**, Object**);
  Object* (*PyWeakref_NewRef)(Object*, Object*);
  Object* (*PyImport_GetModuleDict)();
  Object* (*PyCFunction_NewEx)(MethodDef*, Object*, Object*);
  Object* (*PyObject_CallMethod)(Object*, const char*, const char*, ...);
  Object* (*PyLong_FromLong)(long);
};
// NOLINTEND(readability-identifier-naming)

}  // namespace flopstat::python
