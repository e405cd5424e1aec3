#include "counting/probes/kernel_copy.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "sass/refusal.hpp"

namespace flopstat {
namespace {

constexpr int unknown = std::numeric_limits<int>::min();

}  // namespace

KernelCopy::KernelCopy(const Api& api, const CubinStore& cubins, CUfunction original, std::string symbol,
                       sass::ProbeOptions options)
    : api_(api), original_(original), symbol_(std::move(symbol)) {
  constexpr std::size_t most_constants = 64;  // each is copied before every probed launch
  if (api.cuFuncGetModule(&original_module_, original) != CUDA_SUCCESS) throw sass::Refusal("has no module");
  const auto address_of = [&](const std::string& name) -> std::optional<std::uint64_t> {
    CUdeviceptr address = 0;
    if (api.cuModuleGetGlobal(&address, nullptr, original_module_, name.c_str()) != CUDA_SUCCESS)
      return std::nullopt;
    return address;
  };
  try {
    code_ =
        sass::make_probed_kernel(cubins.find(original_module_, symbol_)->file, symbol_, address_of, options);
  } catch (const std::out_of_range&) {
    throw sass::Refusal("has a cubin of an unknown form");
  }
  if (code_.constants.size() > most_constants) throw sass::Refusal("has too many __constant__ variables");
}

void KernelCopy::load() {
  const CubinStore::OwnLoad own;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  FLOPSTAT_CHECK(api_, cuModuleLoadData, &module, code_.cubin.data());
  FLOPSTAT_CHECK(api_, cuModuleGetFunction, &function, module,
                 (symbol_ + std::string(sass::probed_suffix)).c_str());
  for (const std::string& name : code_.constants) {
    Constant& constant = constants_.emplace_back();
    FLOPSTAT_CHECK(api_, cuModuleGetGlobal, &constant.original, &constant.bytes, original_module_,
                   name.c_str());
    FLOPSTAT_CHECK(api_, cuModuleGetGlobal, &constant.copy, nullptr, module, name.c_str());
  }
  const auto differs = [&](CUfunction_attribute which) {
    return attribute(function, which) != attribute(original_, which);
  };
  if (differs(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) || differs(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES))
    throw CudaError("the copy's memory differs");
  most_threads_ = attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  code_.cubin = {};
  function_ = function;
}

int KernelCopy::attribute(CUfunction of, CUfunction_attribute which) const {
  int value = 0;
  return api_.cuFuncGetAttribute(&value, which, of) == CUDA_SUCCESS ? value : unknown;
}

bool KernelCopy::can_run(const LaunchCall& call, std::uint64_t attribute_changes) {
  constexpr std::array settable = {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                   CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
                                   CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
                                   CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
                                   CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                                   CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE};
  const auto& block = call.geometry.block;
  if (std::int64_t{block[0]} * block[1] * block[2] > most_threads_) return false;
  // Fewer blocks fit, and these launches may need them all at once.
  if (code_.takes_registers && (call.cooperative || std::ranges::max(call.cluster) > 1)) return false;
  // The runtime may raise the limit on shared memory by a way that no hook sees.
  constexpr std::uint32_t always_allowed = 16U << 10U;
  if (attribute_changes_ == attribute_changes && call.geometry.shared_bytes <= always_allowed) return true;
  const bool copied = std::ranges::all_of(settable, [&](CUfunction_attribute which) {
    const int wanted = attribute(original_, which);
    return wanted != unknown && (attribute(function_, which) == wanted ||
                                 api_.cuFuncSetAttribute(function_, which, wanted) == CUDA_SUCCESS);
  });
  attribute_changes_ = copied ? std::optional(attribute_changes) : std::nullopt;
  return copied;
}

bool KernelCopy::update_constants(CUstream stream, const std::function<void(std::size_t)>& copied) const {
  return std::ranges::all_of(constants_, [&](const Constant& each) {
    if (api_.cuMemcpyDtoDAsync(each.copy, each.original, each.bytes, stream) != CUDA_SUCCESS) return false;
    copied(each.bytes);
    return true;
  });
}

bool KernelCopy::list_arguments(const LaunchCall& call, CUdeviceptr* sums, std::vector<void*>& list) const {
  const std::vector<std::size_t>& offsets = code_.argument_offsets;
  list.clear();
  if (call.arguments != nullptr && call.extra != nullptr) return false;
  if (call.arguments != nullptr) {
    list.assign(call.arguments, call.arguments + offsets.size());
  } else if (!offsets.empty()) {
    const std::span<std::byte> buffer = argument_buffer(call);
    if (buffer.size() < code_.argument_bytes) return false;
    for (const std::size_t offset : offsets) list.push_back(buffer.data() + offset);
  }
  list.push_back(sums);
  return true;
}

}  // namespace flopstat
