#include "state/device.hpp"

#include <array>

#include "common/device_facts.hpp"

namespace flopstat {
namespace {

// What cannot be read stays 0, which the report shows as unknown.
int attribute(const Api& api, CUdevice handle, CUdevice_attribute which) {
  int value = 0;
  return api.cuDeviceGetAttribute(&value, which, handle) == CUDA_SUCCESS ? value : 0;
}

DeviceRecord describe(const Api& api, CUdevice handle) {
  DeviceRecord record;
  std::array<char, 256> name{};
  api.cuDeviceGetName(name.data(), name.size() - 1, handle);
  record.name = name.data();
  CUuuid uuid{};
  if (api.cuDeviceGetUuid_v2(&uuid, handle) == CUDA_SUCCESS) record.uuid = uuid_text(uuid.bytes);
  record.compute_capability = (10 * attribute(api, handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
                              attribute(api, handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  record.multiprocessors = attribute(api, handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  record.max_clock_hz = 1e3 * attribute(api, handle, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  record.dram_ceiling = dram_ceiling(attribute(api, handle, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
                                     attribute(api, handle, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH));
  return record;
}

}  // namespace

Device::Device(const Api& api, CUdevice handle, const Settings& settings, bool selected)
    : ordinal(handle),
      record(describe(api, handle)),
      wanted(selected),
      reads_pageable_memory(attribute(api, handle, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS) != 0),
      has_watchdog(attribute(api, handle, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT) != 0),
      stats(
          look_up_chip(api, handle, settings),
          record.multiprocessors * attribute(api, handle, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
          settings.count == CountMode::exact && settings.counters) {
  if (stats.chip() == nullptr)
    never_counted = problem.empty() ? SkipReason::counting_off : SkipReason::no_counters;
  is_estimated = wanted && (settings.count == CountMode::estimate || !problem.empty());
  std::size_t bytes = 0;
  if (api.cuDeviceTotalMem(&bytes, handle) == CUDA_SUCCESS) memory_bytes = bytes;
}

const Chip* Device::look_up_chip(const Api& api, CUdevice handle, const Settings& settings) {
  if (!wanted || settings.count == CountMode::off || settings.count == CountMode::estimate) return nullptr;
  if (!settings.counters) {
    problem = "they were turned off with --counters off";
    return nullptr;
  }
  if (!api.missing_for_counting.empty()) {
    problem = "the driver or CUPTI lacks " + api.missing_for_counting +
              "; counting needs CUDA 12.6 Update 2, and FLOPSTAT_CUPTI can name a newer libcupti";
    return nullptr;
  }
  if (attribute(api, handle, CU_DEVICE_ATTRIBUTE_MPS_ENABLED) != 0) {
    problem = "they cannot be read under MPS; run without it";
    return nullptr;
  }
  try {
    // This fails inside InitializeInjection, so it waits for the first launch.
    FLOPSTAT_PARAMS(CUpti_Profiler_Initialize_Params, initialize);
    FLOPSTAT_CHECK(api, cuptiProfilerInitialize, &initialize);
    FLOPSTAT_PARAMS(CUpti_Device_GetChipName_Params, query);
    query.deviceIndex = static_cast<std::size_t>(handle);
    FLOPSTAT_CHECK(api, cuptiDeviceGetChipName, &query);
    record.chip = query.pChipName != nullptr ? query.pChipName : "";
  } catch (const CudaError& error) {
    problem = error.what();
    return nullptr;
  }
  const Chip* chip = find_chip(record.chip, settings.instructions);
  if (chip == nullptr) problem = "flopstat has no metric table for the chip " + record.chip;
  return chip;
}

LaunchGroup& Device::unhooked_launch_group(const char* symbol, const Geometry& geometry,
                                           SkipReason skip_reason) {
  auto& kernels = unhooked_[skip_reason];
  auto known = kernels.find(symbol);
  if (known == kernels.end()) {
    known = kernels
                .emplace(symbol, &stats.add_kernel(symbol, CodeTraits::unknown(),
                                                   never_counted.value_or(skip_reason)))
                .first;
  }
  KernelProbing& probing = known->second->probing;
  if (!probing.gives_flops() && without_arithmetic.contains(symbol))
    probing.state = KernelProbing::State::no_arithmetic;
  Words no_arguments;
  return stats.launch_group_of(*known->second, geometry, no_arguments);
}

LaunchGroup& Device::probed_nodes(std::string_view symbol, Geometry geometry) {
  auto known = probed_.find(symbol);
  if (known == probed_.end()) {
    known =
        probed_
            .emplace(symbol, &stats.add_kernel(std::string(symbol), CodeTraits::unknown(), SkipReason::graph))
            .first;
  }
  Words no_arguments;
  LaunchGroup& launch_group = stats.launch_group_of(*known->second, geometry, no_arguments);
  if (!launch_group.node_sums) launch_group.node_sums = std::make_unique<NodeSums>();
  return launch_group;
}

}  // namespace flopstat
