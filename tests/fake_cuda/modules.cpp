// The driver's functions for modules and their kernels.
#include <elf.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>

#include "calls.hpp"
#include "probes.hpp"

#define DRIVER_CALL FAKE_CALL(CUDA_ERROR_UNKNOWN)

using fake::Function;
using fake::function_of;
using fake::machine;
using fake::succeeding;

namespace {

CUmodule add_module(std::string_view cubin) {
  static std::atomic<std::uint32_t> modules = 0;
  auto* module = new CUmod_st{++modules, machine().current()};
  CUpti_ModuleResourceData loaded{module->id, cubin.size(), cubin.data()};
  machine().notify_resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, &loaded);
  return module;
}

template <class T>
T read(const char* image, std::size_t offset) {
  T value{};
  std::memcpy(&value, image + offset, sizeof value);
  return value;
}

// The call gives no size, so the driver takes it from the headers.
CUmodule add_module_from_memory(const char* image) {
  const auto header = read<Elf64_Ehdr>(image, 0);
  const auto section = [&](std::size_t index) {
    return read<Elf64_Shdr>(image, header.e_shoff + (index * sizeof(Elf64_Shdr)));
  };
  std::size_t size = header.e_shoff + (header.e_shnum * sizeof(Elf64_Shdr));
  std::map<std::string, std::string> code;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr each = section(index);
    if (each.sh_type != SHT_NOBITS) size = std::max(size, each.sh_offset + each.sh_size);
    const std::string name = image + section(header.e_shstrndx).sh_offset + each.sh_name;
    if (name.starts_with(".text.")) code[name.substr(6)].assign(image + each.sh_offset, each.sh_size);
  }
  CUmodule module = add_module({image, size});
  module->code = std::move(code);
  return module;
}

}  // namespace

void fake::load(Function& function) {
  if (function.module != nullptr) return;
  if (function.library->module == nullptr) {
    std::ostringstream file;
    file << std::ifstream(function.library->path).rdbuf();
    const bool is_listed = file.view().find(".text." + function.name + '\0') != std::string::npos;
    function.library->module =
        add_module(is_listed || file.view().empty() ? file.str() : made_up_cubin(function.name));
  }
  function.module = function.library->module;
}

CUlibrary fake_open_library(const char* path) { return new CUlib_st{path}; }

CUresult cuLibraryGetKernel(CUkernel* handle, CUlibrary library, const char* name) {
  *handle = reinterpret_cast<CUkernel>(new Function{name, library, true});
  return CUDA_SUCCESS;
}

CUfunction fake_load_function(CUlibrary library, const char* name) {
  auto* function = new Function{name, library};
  const cuModuleLoad_params parameters{&function->module, library->path.c_str()};
  fake::call(CUPTI_DRIVER_TRACE_CBID_cuModuleLoad, &parameters, succeeding([&] { fake::load(*function); }));
  return fake::function_handle(*function);
}

void fake_reuse_handle(CUfunction handle, const char* name) {
  Function& function = function_of(handle);
  CUpti_ModuleResourceData unloaded{function.module != nullptr ? function.module->id : 0};
  machine().notify_resource(CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, &unloaded);
  function.name = name;
}

void fake_set_constant(CUlibrary library, int value) {
  const std::scoped_lock lock(machine().mutex);
  library->module->constant = value;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  fake::occupy_driver();
  const auto load = [&](std::uint32_t) {
    fake::Machine& state = machine();
    if (fake::fails("cuModuleLoadData")) return CUDA_ERROR_UNKNOWN;
    if (!state.advance()) fake::die("a module was loaded behind a kernel that cannot end");
    state.capture_invalidated |= !state.captures.empty();
    *module = add_module_from_memory(static_cast<const char*>(image));
    return CUDA_SUCCESS;
  };
  CALL(cuModuleLoadData, load, module, image);
}

CUresult cuModuleGetFunction(CUfunction* handle, CUmodule module, const char* name) {
  DRIVER_CALL;
  if (!module->code.contains(name)) return CUDA_ERROR_NOT_FOUND;
  *handle = fake::function_handle(
      *new Function{.name = name, .module = module, .sums = fake::sums_of(module->code.at(name))});
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* bytes, CUmodule module, const char* name) {
  DRIVER_CALL;
  if (std::string_view(name) != "factor") return CUDA_ERROR_NOT_FOUND;
  *address = reinterpret_cast<CUdeviceptr>(&module->constant);
  if (bytes != nullptr) *bytes = sizeof module->constant;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  DRIVER_CALL;
  if (reinterpret_cast<Function*>(function)->lazy) return CUDA_ERROR_INVALID_HANDLE;
  *module = function_of(function).module;
  return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  DRIVER_CALL;
  if (reinterpret_cast<Function*>(function)->lazy) return CUDA_ERROR_INVALID_HANDLE;
  *value = function_of(function).attributes[attribute];
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  const auto set = [&](std::uint32_t) {
    if (fake::fails_for_flopstat("cuFuncSetAttribute")) return CUDA_ERROR_UNKNOWN;
    if (value < 0) return CUDA_ERROR_INVALID_VALUE;
    function_of(function).attributes[attribute] = value;
    return CUDA_SUCCESS;
  };
  CALL(cuFuncSetAttribute, set, function, attribute, value);
}
