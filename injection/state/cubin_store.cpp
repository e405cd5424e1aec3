#include "state/cubin_store.hpp"

#include <algorithm>
#include <utility>

#include "host/self_contained.hpp"
#include "sass/refusal.hpp"

namespace flopstat {
namespace {

// All of PyTorch's code is more, and is loaded at once with CUDA_MODULE_LOADING=EAGER.
constexpr std::size_t most_bytes = std::size_t{512} << 20U;

struct Loads {
  int count = 0;
  std::uint32_t latest = 0;
  bool are_own = false;
};
constinit thread_local Loads this_threads_loads;

}  // namespace

CubinStore::OwnLoad::OwnLoad() { this_threads_loads.are_own = true; }
CubinStore::OwnLoad::~OwnLoad() { this_threads_loads.are_own = false; }
bool CubinStore::OwnLoad::is_under_way() { return this_threads_loads.are_own; }

void CubinStore::add(std::uint32_t id, CUcontext context, sass::ElfFile file, bool is_librarys) {
  Module module{context};
  for (const sass::Symbol& symbol : file.symbols) {
    if (!symbol.is_kernel()) continue;
    module.kernels.push_back(std::hash<std::string_view>{}(symbol.name));
    is_librarys |= is_named_as_closed_library(symbol.name);
  }
  std::ranges::sort(module.kernels);
  const std::scoped_lock lock(mutex_);
  if (!is_librarys && !module.kernels.empty() && kept_bytes_ + file.image.size() <= most_bytes) {
    const auto cubin =
        std::make_shared<Cubin>(Cubin{{file.image.begin(), file.image.end()}, std::move(file)});
    cubin->file.move_to(cubin->image);
    module.cubin = cubin;
  }
  Module& kept = modules_[id];
  kept_bytes_ += module.bytes() - kept.bytes();
  kept = std::move(module);
}

void CubinStore::note_load(std::uint32_t id) {
  ++this_threads_loads.count;
  this_threads_loads.latest = id;
}

template <class Test>
void CubinStore::remove_if(const Test& test) {
  std::erase_if(modules_, [&](const auto& each) {
    const bool goes = test(each.second);
    if (goes) kept_bytes_ -= each.second.bytes();
    return goes;
  });
}

void CubinStore::remove(std::uint32_t id) {
  const std::scoped_lock lock(mutex_);
  if (const auto entry = modules_.extract(id)) kept_bytes_ -= entry.mapped().bytes();
}

void CubinStore::remove_context(CUcontext context) {
  const std::scoped_lock lock(mutex_);
  remove_if([&](const Module& module) { return module.context == context; });
}

void CubinStore::expect_load() { this_threads_loads.count = 0; }

bool CubinStore::has_loaded() { return this_threads_loads.count > 0; }

void CubinStore::name_loaded(CUmodule handle) {
  // One call can load several, as at a context's start.
  if (std::exchange(this_threads_loads.count, 0) != 1) return;
  const std::scoped_lock lock(mutex_);
  remove_if([&](const Module& module) { return module.handle == handle; });
  if (const auto found = modules_.find(this_threads_loads.latest); found != modules_.end())
    found->second.handle = handle;
}

std::shared_ptr<const CubinStore::Cubin> CubinStore::find(CUmodule handle, std::string_view symbol) const {
  const std::size_t hash = std::hash<std::string_view>{}(symbol);
  const std::scoped_lock lock(mutex_);
  std::vector<const Module*> candidates;
  for (const auto& [id, module] : modules_) {
    if (!std::ranges::binary_search(module.kernels, hash)) continue;
    if (module.handle == handle) {
      candidates = {&module};
      break;
    }
    if (module.handle == nullptr) candidates.push_back(&module);
  }
  if (candidates.empty() ||
      !std::ranges::all_of(candidates, [](const Module* each) { return !!each->cubin; }))
    throw sass::Refusal("has code that was not kept");
  if (std::ranges::any_of(candidates, [&](const Module* each) {
        return each != candidates[0] && each->cubin->image != candidates[0]->cubin->image;
      })) {
    throw sass::Refusal("shares its name with other code");
  }
  return candidates[0]->cubin;
}

}  // namespace flopstat
