#include "state/kernel_table.hpp"

#include "common/symbols.hpp"
#include "host/manners.hpp"
#include "host/self_contained.hpp"
#include "model/hash.hpp"
#include "model/ignored_arguments.hpp"

namespace flopstat {
namespace {

std::optional<SkipReason> skip_reason_for(const char* symbol, const CodeTraits& code) {
  if (is_communication(symbol) || code.communicates) return SkipReason::communication;
  if (code.launches_kernels) return SkipReason::launches_kernels;
  if (code.waits) return SkipReason::waits;
  return std::nullopt;
}

}  // namespace

LoadedKernel load_kernel(const Api& api, CUfunction handle, CubinStore* cubins) {
  const ThreadStateGuard guard;
  LoadedKernel loaded;
  // A driver that has this function has the older ones below.
  if (api.cuFuncGetParamInfo == nullptr || handle == nullptr) return loaded;
  auto* const kernel = reinterpret_cast<CUkernel>(handle);
  if (api.cuFuncGetName(&loaded.name, handle) == CUDA_SUCCESS) {
    loaded.function = handle;
  } else if (api.cuKernelGetName(&loaded.name, kernel) == CUDA_SUCCESS) {
    CubinStore::expect_load();
    CUmodule module = nullptr;
    if (api.cuKernelGetFunction(&loaded.function, kernel) == CUDA_SUCCESS && cubins != nullptr &&
        api.cuFuncGetModule(&module, loaded.function) == CUDA_SUCCESS) {
      cubins->name_loaded(module);
    }
  }
  return loaded;
}

KernelTable::Entry* KernelTable::known(CUfunction handle) {
  Entry* const* found = by_handle_.find(hash_address(handle));
  if (found == nullptr) return nullptr;
  Entry& entry = **found;
  // After an unload, the driver can give the same handle to other code.
  return entry.kernel != nullptr && entry.module_unloads == program_.module_unloads ? &entry : nullptr;
}

const KernelTable::Entry& KernelTable::find(CUfunction handle) {
  const Entry* entry = known(handle);
  return entry != nullptr
             ? *entry
             : learn(handle, load_kernel(api_, handle, with_probes_ ? &program_.cubins : nullptr), nullptr);
}

KernelTable::Work KernelTable::work_of(const Entry& entry, const LaunchCall& call, const Call* library_call) {
  bool shares_memory = false;
  if (entry.reads_arguments()) {
    read_arguments(call, entry.argument_sizes, arguments_);
    shares_memory = program_.memory.points_elsewhere(arguments_, context_, device_.ordinal);
    program_.memory.blank_addresses(arguments_);
    append_cluster(call, arguments_);
  } else {
    arguments_.clear();
  }
  return {&stats_.launch_group_of(*entry.kernel, call.geometry, arguments_, library_call), shares_memory};
}

// A node keeps no mark of its launch through cloning and nesting, except its kernel and arguments.
std::size_t KernelTable::fingerprint(const Entry& entry, const LaunchCall& call) {
  read_arguments(call, entry.argument_sizes, arguments_);
  arguments_.insert(arguments_.end(), call.geometry.grid.begin(), call.geometry.grid.end());
  return key_of(arguments_, {}) + std::hash<std::string>{}(entry.kernel->symbol);
}

Shape* KernelTable::capture(const Entry& entry, const LaunchCall& call, const Call& library_call) {
  constexpr std::size_t more_than_any_graph = 1U << 17U;
  Shape& shape = *work_of(entry, call, &library_call).launch_group->shape;
  if (captured_.size() == more_than_any_graph) captured_.clear();
  const auto [known, added] = captured_.try_emplace(fingerprint(entry, call), shape.call);
  if (!shape.geometry || (!added && known->second != shape.call)) known->second = nullptr;
  return known->second ? &shape : nullptr;
}

KernelTable::Work KernelTable::work_of_node(const Entry& entry, const LaunchCall& call) {
  const auto known = captured_.empty() ? captured_.end() : captured_.find(fingerprint(entry, call));
  return work_of(entry, call, known == captured_.end() ? nullptr : known->second.get());
}

KernelTable::Entry& KernelTable::learn(CUfunction handle, const LoadedKernel& loaded, const char* symbol) {
  const ThreadStateGuard guard;
  Entry*& kept = by_handle_[hash_address(handle)];
  if (kept == nullptr) kept = &entries_.emplace_back();
  Entry& entry = *kept;
  entry.module_unloads = program_.module_unloads;
  auto [name, function, from_math_library] = loaded;
  if (name == nullptr) name = symbol != nullptr ? symbol : "";

  const CodeCatalog::Entry code = program_.code.find(name);
  if (entry.kernel != nullptr && entry.kernel->symbol == name && entry.loads == code.loads) return entry;
  entry.loads = code.loads;
  entry.wanted = program_.selection.wants_kernel(name);
  entry.argument_sizes.clear();
  // The driver marks the end of the list with this error. After any other, launch groups could not be told
  // apart.
  CUresult result = CUDA_ERROR_INVALID_HANDLE;
  std::size_t offset = 0;
  std::size_t size = 0;
  while (function != nullptr && (result = api_.cuFuncGetParamInfo(function, entry.argument_sizes.size(),
                                                                  &offset, &size)) == CUDA_SUCCESS) {
    entry.argument_sizes.push_back(size);
  }
  entry.function = function;
  entry.kernel = by_another_handle(entry, name);
  if (entry.kernel != nullptr) return entry;
  CodeTraits traits = code.traits;
  if (from_math_library == true || is_named_as_self_contained(name) ||
      (never_waits_ && matches_kernel(*never_waits_, name)))
    traits.waits = traits.repeats_grid_barrier = false;
  std::optional<SkipReason> skip_reason = device_.never_counted;
  if (!skip_reason)
    skip_reason =
        result == CUDA_ERROR_INVALID_VALUE ? skip_reason_for(name, traits) : SkipReason::no_counters;
  log_line("new kernel", code.loads == 0 ? ", unreadable" : "", code.traits.waits ? ", polls in a loop" : "",
           skip_reason ? ", only timed (" + std::string(flopstat::name(*skip_reason)) + ")" : "", ": ", name);
  entry.kernel = &stats_.add_kernel(name, traits, skip_reason);
  const bool is_readable = result == CUDA_ERROR_INVALID_VALUE && entry.kernel->symbol == name;
  if (with_probes_ && entry.wanted && is_readable && from_math_library == false &&
      !is_named_as_closed_library(name) && !is_communication(name) && !traits.communicates &&
      !traits.launches_kernels) {
    entry.kernel->probing = {.state = KernelProbing::State::wanted, .lacks_integers = wants_integers_};
  }
  if (by_symbol_.size() < DeviceStats::max_kernels) by_symbol_.emplace(entry.kernel->symbol, &entry);
  return entry;
}

// A graph's node can name a kernel by another handle than its ordinary launches do.
Kernel* KernelTable::by_another_handle(const Entry& entry, std::string_view name) const {
  if (entry.function == nullptr) return nullptr;
  for (auto [found, end] = by_symbol_.equal_range(name); found != end; ++found) {
    const Entry& other = *found->second;
    if (&other == &entry || other.kernel->symbol != name) continue;
    const bool still_loaded = other.loads == entry.loads || other.module_unloads == entry.module_unloads;
    const bool only_one_of_its_name = other.loads == 1 && entry.loads == 1;
    if ((other.function == entry.function && still_loaded) || only_one_of_its_name) return other.kernel;
  }
  return nullptr;
}

}  // namespace flopstat
