// What NVML knows about a GPU. Where it is missing, or declines, nothing is known.
#pragma once

#include <optional>
#include <string>
#include <vector>

struct nvmlDevice_st;  // so that the analysis needs no CUDA header

namespace flopstat {

struct Conditions {
  double clock_hz;
  std::vector<std::string> throttling;  // "power", "thermal", "hardware" or "settings"
};

class GpuMonitor {
 public:
  explicit GpuMonitor(const std::string& uuid);

  // Loads NVML without starting it. False if it is missing.
  static bool load();
  // Of every GPU on the machine. No MIG instance is among them.
  static std::vector<std::string> uuids();

  // 90 for 9.0.
  [[nodiscard]] std::optional<int> compute_capability() const;
  // Since the driver was loaded, by every process. The slowest of these calls.
  [[nodiscard]] std::optional<double> joules() const;
  [[nodiscard]] std::optional<Conditions> conditions() const;
  [[nodiscard]] std::optional<double> link_ceiling() const;
  // The power limit and the clocks that were set, as text to compare. Empty if none is known.
  [[nodiscard]] std::string settings() const;
  // Moves the calling thread, and so the memory that it then allocates, to the CPUs nearest the GPU.
  void move_thread_near() const;
  // Null where NVML does not know the GPU.
  [[nodiscard]] nvmlDevice_st* handle() const { return device_; }

 private:
  nvmlDevice_st* device_ = nullptr;
};

// In one direction, after the line code and before the packets' headers.
std::optional<double> pcie_ceiling(unsigned generation, unsigned lanes);

}  // namespace flopstat
