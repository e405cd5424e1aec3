// Probes run only where their self-check has passed: see docs/probes.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace flopstat {

// The one compute capability that the patcher knows.
inline constexpr int probed_capability = 90;

// Where results that outlive a run are kept. Nothing without a home.
std::optional<std::filesystem::path> cache_folder();

// Names this version of flopstat, the chip and the driver. Empty without a driver.
std::string probe_check_key();

enum class ProbeCheck : std::uint8_t { not_run, passed, failed };

// From the cache, or from the flopstat that started this process.
ProbeCheck stored_probe_check(const std::string& key);
// A cache that cannot be written only means another check next time.
void store_probe_check(const std::string& key, bool passed);

}  // namespace flopstat
