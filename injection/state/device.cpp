#include "state/device.hpp"

#include <array>

#include "common/device_facts.hpp"
#include "cuda/profiler_host.hpp"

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
  if (api.cuDeviceGetUuid_v2(&uuid, handle) == CUDA_SUCCESS) record.uuid = uuid_text(uuid.bytes, record.name);
  record.compute_capability = (10 * attribute(api, handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)) +
                              attribute(api, handle, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  record.multiprocessors = attribute(api, handle, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  record.max_clock_hz = 1e3 * attribute(api, handle, CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
  record.dram_ceiling = dram_ceiling(attribute(api, handle, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
                                     attribute(api, handle, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH));
  record.on_pcie =
      is_on_pcie(attribute(api, handle, CU_DEVICE_ATTRIBUTE_INTEGRATED),
                 attribute(api, handle, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES));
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
  if (!wanted || !settings.counts_kernels()) return nullptr;
  if (!settings.counters) {
    problem = "they were turned off with --counters off";
    return nullptr;
  }
  problem = api.why_no_counters();
  if (!problem.empty()) return nullptr;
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
    chip = fit_chip(record.chip, list_metrics(api, record.chip), settings.instructions);
  } catch (const CudaError& error) {
    problem = error.what();
    return nullptr;
  }
  for (std::size_t pass = 0; pass < chip.passes.size(); ++pass) {
    if ((chip.refused & just(pass)) != 0) notes.push_back(refuse(pass, "this CUPTI lacks their metrics"));
  }
  if (find_chip(record.chip) == nullptr) {
    notes.push_back("flopstat does not know the chip " + record.chip +
                    ", and reads those of other chips' metrics that it has.");
  }
  return &chip;
}

std::string Device::refuse(std::size_t pass, const std::string& why) {
  chip.refused |= just(pass);
  const Pass& metrics = chip.passes.at(pass);
  if (metrics.empty()) return "The " + record.chip + " has tensor types that flopstat cannot count.";
  std::string what = "some " + std::string(name(metrics.front().counter)) + " operations";
  if (pass <= memory_pass)
    what = pass == instruction_pass ? "vector instructions" : "bytes and tensor operations";
  return "The counters of the " + record.chip + " do not give " + what + ": " + why + ".";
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
