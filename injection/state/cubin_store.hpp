#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "cuda/api.hpp"
#include "sass/elf_file.hpp"

namespace flopstat {

// The code of the loaded modules, kept for making probed copies of their kernels. CUPTI gives it with a
// number and no handle, so a handle is tied to it by the call that loaded it. Any thread may use it.
class CubinStore {
 public:
  struct Cubin {
    std::vector<std::byte> image;
    sass::ElfFile file;
  };

  // While one lives, modules that this thread loads are flopstat's own.
  struct OwnLoad {
    OwnLoad();
    ~OwnLoad();
    OwnLoad(const OwnLoad&) = delete;
    OwnLoad& operator=(const OwnLoad&) = delete;
    static bool is_under_way();
  };

  // Call for every module, and then `add` if it can be read.
  static void note_load(std::uint32_t id);
  // Of a math library's module, only its kernels' names are kept.
  void add(std::uint32_t id, CUcontext context, sass::ElfFile file, bool is_librarys);
  void remove(std::uint32_t id);
  void remove_context(CUcontext context);

  // Call before a call that may load a module, and after it with the module that it gave.
  static void expect_load();
  static bool has_loaded();
  void name_loaded(CUmodule handle);

  // Throws sass::Refusal if it is not known for certain.
  [[nodiscard]] std::shared_ptr<const Cubin> find(CUmodule handle, std::string_view symbol) const;

 private:
  struct Module {
    CUcontext context;
    CUmodule handle = nullptr;
    std::shared_ptr<const Cubin> cubin;  // null if it was not kept
    std::vector<std::size_t> kernels;    // the sorted hashes of their names

    [[nodiscard]] std::size_t bytes() const { return cubin ? cubin->image.size() : 0; }
  };

  template <class Test>
  void remove_if(const Test& test);

  mutable std::mutex mutex_;
  std::size_t kept_bytes_ = 0;
  std::map<std::uint32_t, Module> modules_;
};

}  // namespace flopstat
