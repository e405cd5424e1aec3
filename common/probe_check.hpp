// Probes run only where their self-check has passed: see docs/internals/probes.md.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace flopstat {

// The compute capabilities that the patcher has tables for.
inline constexpr std::array probed_capabilities = {75, 80, 86, 87, 88, 89, 90, 100, 101, 103, 110, 120, 121};

// `setting` is that of --probes. Only Hopper's probes have been tried, so the others need "on".
bool wants_probes(int capability, std::string_view setting);

// Where results that outlive a run are kept. Nothing without a home.
std::optional<std::filesystem::path> cache_folder();

// Names this version of flopstat, the chip and the driver. Empty without a driver.
std::string probe_check_key(int capability);

enum class ProbeCheck : std::uint8_t { not_run, passed, failed };

// From the cache, or from the flopstat that started this process.
ProbeCheck stored_probe_check(const std::string& key);
// For each capability on which this process's environment wants probes.
std::map<int, ProbeCheck> stored_probe_checks();
// A cache that cannot be written only means another check next time.
void store_probe_check(const std::string& key, bool passed);

}  // namespace flopstat
