#include "peaks/peaks_file.hpp"

#include "common/field_reader.hpp"
#include "common/field_writer.hpp"

namespace flopstat {

// NOLINTBEGIN(misc-use-anonymous-namespace): the reader and the writer would not find them there
static void fields(auto& io, Of<Peak> auto& peak) {
  io.added("status", peak.status);
  io.added("unit", peak.unit);
  io.optional("reason", peak.reason);
  io.field("burst", peak.burst);
  io.field("sustained", peak.sustained);
  io.field("ceiling", peak.ceiling);
  io.field("datasheet", peak.datasheet);
  io.field("spread", peak.spread);
  io.field("clock_hz", peak.clock_hz);
  io.field("sustained_clock_hz", peak.sustained_clock_hz);
  io.field("throttling", peak.throttling);
  io.added("lower_bound", peak.lower_bound);
}

static void fields(auto& io, Of<DevicePeaks> auto& device) {
  io.field("name", device.name);
  io.field("uuid", device.uuid);
  io.added("shared", device.shared);
  io.field("peaks", device.peaks);
  io.optional("settings", device.settings);
}
// NOLINTEND(misc-use-anonymous-namespace)

std::string peaks_as_json(std::span<const DevicePeaks> devices) {
  FieldWriter stored;
  stored.field("schema", 1);
  stored.field("devices", devices);
  return stored.text(2);
}

std::vector<DevicePeaks> read_peaks(const std::filesystem::path& file) {
  std::vector<DevicePeaks> devices;
  read_json(file, [&](FieldReader& stored) { stored.field("devices", devices); });
  return devices;
}

}  // namespace flopstat
