#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/settings.hpp"
#include "cuda/api.hpp"
#include "model/device_stats.hpp"

namespace flopstat {

// One GPU and the work seen on it.
struct Device {
  // If it is to be counted, looks up the chip's metrics; `problem` then says why there are none.
  Device(const Api& api, CUdevice handle, const Settings& settings, bool selected);

  // The launch group of a kernel that ran without a launch call of its own.
  LaunchGroup& unhooked_launch_group(const char* symbol, const Geometry& geometry, SkipReason skip_reason);

  // The launch group of all the probed nodes that a trace record with that name and size may be from.
  LaunchGroup& probed_nodes(std::string_view symbol, Geometry geometry);

  // Gives up one pass of the counters, and returns a note for the user.
  std::string refuse(std::size_t pass, const std::string& why);

  CUdevice ordinal;
  DeviceRecord record;
  std::uint64_t memory_bytes = 0;
  bool wanted;
  bool reads_pageable_memory = false;
  bool has_watchdog = false;
  std::string problem;
  std::vector<std::string> notes;  // on counters that work in part
  Chip chip;                       // as fitted to the loaded CUPTI
  bool is_estimated = false;       // from its pipes' activity, for want of counters
  DeviceStats stats;
  std::optional<SkipReason> never_counted;
  double seen_gpu_seconds = 0;  // see Session::gpu_news
  std::set<std::string, std::less<>>
      without_arithmetic;                // kernels in graphs, by the names that only they have
  CUcontext counting_context = nullptr;  // the one that holds the counters

 private:
  const Chip* look_up_chip(const Api& api, CUdevice handle, const Settings& settings);

  EnumArray<SkipReason, std::map<std::string, Kernel*, std::less<>>> unhooked_;
  std::map<std::string, Kernel*, std::less<>> probed_;
};

}  // namespace flopstat
