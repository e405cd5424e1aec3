// The injection library and the peak kernels ask different APIs about a GPU, and must describe it alike.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace flopstat {

// As nvidia-smi prints it. Only its name tells CUDA's users that a device is a MIG slice.
inline std::string uuid_text(std::span<const char, 16> bytes, std::string_view name) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = name.find(" MIG ") != std::string_view::npos ? "MIG" : "GPU";
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<unsigned char>(bytes[i]);
    text += digits[byte / 16];
    text += digits[byte % 16];
  }
  return text;
}

// Not a part of the CPU's package, nor joined to it by NVLink. NVML gives those a PCIe link too.
inline bool is_on_pcie(int integrated, int uses_host_page_tables) {
  return integrated == 0 && uses_host_page_tables == 0;
}

// Bytes per second, at two transfers a clock.
inline double dram_ceiling(int clock_khz, int bus_bits) { return 2.0 * clock_khz * 1e3 * bus_bits / 8; }

}  // namespace flopstat
