#include "cuda/launch_call.hpp"

#include <algorithm>
#include <cstring>

namespace flopstat {
namespace {

template <class Parameters>
bool read_plain(const void* raw, bool per_thread, LaunchCall& call) {
  const auto& from = *static_cast<const Parameters*>(raw);
  call.function = from.f;
  call.geometry = geometry_of(from);
  call.stream = explicit_stream(from.hStream, per_thread);
  call.arguments = from.kernelParams;
  if constexpr (requires { from.extra; }) {
    call.extra = from.extra;
  } else {
    call.cooperative = true;
  }
  return true;
}

template <class Parameters>
bool read_extended(const void* raw, bool per_thread, LaunchCall& call) {
  const auto& from = *static_cast<const Parameters*>(raw);
  if (from.config == nullptr) return false;
  call.function = from.f;
  call.geometry = geometry_of(*from.config);
  call.stream = explicit_stream(from.config->hStream, per_thread);
  call.arguments = from.kernelParams;
  call.extra = from.extra;
  call.config = from.config;
  if (from.config->attrs == nullptr) return true;
  for (const CUlaunchAttribute& attribute : std::span(from.config->attrs, from.config->numAttrs)) {
    call.cooperative |= attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attribute.value.cooperative != 0;
    if (attribute.id != CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) continue;
    call.cluster = {attribute.value.clusterDim.x, attribute.value.clusterDim.y, attribute.value.clusterDim.z};
  }
  return true;
}

// Each argument is padded to eight bytes.
std::size_t words_for(std::size_t bytes) { return (bytes + 7) / 8 * 2; }

// Returns the word after it.
std::uint32_t* put(std::uint32_t* place, const void* bytes, std::size_t size) {
  if (bytes == nullptr || size == 0) return place;
  std::uint32_t* const end = place + words_for(size);
  end[-1] = end[-2] = 0;
  std::memcpy(place, bytes, size);
  return end;
}

template <class Parameters>
void replace_in(const void* raw, Replacement replacement) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): CUPTI shows the driver's own as constant
  auto& parameters = *static_cast<Parameters*>(const_cast<void*>(raw));
  parameters.f = replacement.function;
  parameters.kernelParams = replacement.arguments;
  if constexpr (requires { parameters.extra; }) parameters.extra = nullptr;
}

}  // namespace

bool read_launch_call(CUpti_CallbackId id, const void* parameters, LaunchCall& call) {
  switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel:
      return read_plain<cuLaunchKernel_params>(parameters, false, call);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz:
      return read_plain<cuLaunchKernel_ptsz_params>(parameters, true, call);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
      return read_plain<cuLaunchCooperativeKernel_params>(parameters, false, call);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz:
      return read_plain<cuLaunchCooperativeKernel_ptsz_params>(parameters, true, call);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
      return read_extended<cuLaunchKernelEx_params>(parameters, false, call);
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz:
      return read_extended<cuLaunchKernelEx_ptsz_params>(parameters, true, call);
    default:
      return false;
  }
}

// Each function's twin for per-thread streams has the same parameters.
void replace_kernel(CUpti_CallbackId id, const void* parameters, Replacement replacement) {
  if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel || id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz) {
    replace_in<cuLaunchKernel_params>(parameters, replacement);
  } else if (id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx ||
             id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz) {
    replace_in<cuLaunchKernelEx_params>(parameters, replacement);
  } else {
    replace_in<cuLaunchCooperativeKernel_params>(parameters, replacement);
  }
}

std::optional<GraphCall> read_graph_call(CUpti_CallbackId id, const void* parameters) {
  if (id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch) {
    const auto& from = *static_cast<const cuGraphLaunch_params*>(parameters);
    return GraphCall{from.hGraph, explicit_stream(from.hStream, false)};
  }
  if (id != CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz) return std::nullopt;
  const auto& from = *static_cast<const cuGraphLaunch_ptsz_params*>(parameters);
  return GraphCall{from.hGraphExec, explicit_stream(from.hStream, true)};
}

CUresult repeat_launch(const Api& api, const LaunchCall& call) {
  if (call.config != nullptr) {
    CUlaunchConfig config = *call.config;
    config.hStream = call.stream;
    return api.cuLaunchKernelEx(&config, call.function, call.arguments, call.extra);
  }
  const auto launch = [&](auto function, auto... rest) {
    const Geometry& size = call.geometry;
    return function(call.function, size.grid[0], size.grid[1], size.grid[2], size.block[0], size.block[1],
                    size.block[2], size.shared_bytes, call.stream, call.arguments, rest...);
  };
  return call.cooperative ? launch(api.cuLaunchCooperativeKernel) : launch(api.cuLaunchKernel, call.extra);
}

std::uint32_t multiprocessors_of(const Api& api, CUstream stream) {
  CUgreenCtx green = nullptr;
  CUdevResource resource{};
  const bool known = api.cuStreamGetGreenCtx != nullptr &&
                     api.cuStreamGetGreenCtx(stream, &green) == CUDA_SUCCESS && green != nullptr &&
                     api.cuGreenCtxGetDevResource(green, &resource, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS;
  return known ? resource.sm.smCount : 0;
}

CUstream explicit_stream(CUstream stream, bool per_thread_default) {
  if (stream != nullptr) return stream;
  return per_thread_default ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

// `extra` is a list of keys and values.
std::span<std::byte> argument_buffer(const LaunchCall& call) {
  constexpr std::size_t most_the_driver_takes = 32768;
  void* buffer = nullptr;
  const std::size_t* size = nullptr;
  for (void* const* extra = call.extra; extra != nullptr; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = extra[1];
    } else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE) {
      size = static_cast<const std::size_t*>(extra[1]);
    } else {
      break;
    }
  }
  if (buffer == nullptr || size == nullptr || *size > most_the_driver_takes) return {};
  return {static_cast<std::byte*>(buffer), *size};
}

void read_arguments(const LaunchCall& call, std::span<const std::size_t> sizes,
                    std::vector<std::uint32_t>& words) {
  const std::span<std::byte> buffer =
      call.arguments == nullptr ? argument_buffer(call) : std::span<std::byte>();
  std::size_t room = words_for(buffer.size());
  for (const std::size_t size : sizes) room += words_for(size);
  words.resize(room);
  std::uint32_t* end = put(words.data(), buffer.data(), buffer.size());
  for (std::size_t index = 0; call.arguments != nullptr && index < sizes.size(); ++index)
    end = put(end, call.arguments[index], sizes[index]);
  words.resize(static_cast<std::size_t>(end - words.data()));
}

void append_cluster(const LaunchCall& call, std::vector<std::uint32_t>& words) {
  // A launch with no cluster may give its size as 0 or as 1.
  for (const std::uint32_t size : call.cluster) words.push_back(std::max(size, 1U));
}

}  // namespace flopstat
