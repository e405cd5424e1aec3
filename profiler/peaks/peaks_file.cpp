#include "peaks/peaks_file.hpp"

#include "common/json.hpp"

namespace flopstat {
namespace {

constexpr std::array<std::pair<const char*, std::optional<double> Peak::*>, 7> figures = {{
    {"burst", &Peak::burst},
    {"sustained", &Peak::sustained},
    {"ceiling", &Peak::ceiling},
    {"datasheet", &Peak::datasheet},
    {"spread", &Peak::spread},
    {"clock_hz", &Peak::clock_hz},
    {"sustained_clock_hz", &Peak::sustained_clock_hz},
}};

Json describe(const Peak& peak) {
  Json object = {{"status", name(peak.status)}, {"unit", peak.unit}};
  if (!peak.reason.empty()) object["reason"] = peak.reason;
  for (const auto& [key, member] : figures) object[key] = or_null(peak.*member);
  object["throttling"] = or_null(peak.throttling);
  object["lower_bound"] = peak.lower_bound;
  return object;
}

Peak read_peak(const Json& from) {
  Peak peak{.reason = from.value("reason", ""), .unit = from.value("unit", "")};
  for (const PeakStatus status : all_of<PeakStatus>) {
    if (from.value("status", "") == name(status)) peak.status = status;
  }
  for (const auto& [key, member] : figures) {
    if (const Json value = from.value(key, Json()); !value.is_null()) peak.*member = value.get<double>();
  }
  if (const Json value = from.value("throttling", Json()); !value.is_null()) {
    peak.throttling = value.get<std::vector<std::string>>();
  }
  peak.lower_bound = from.value("lower_bound", false);
  return peak;
}

}  // namespace

std::string peaks_as_json(std::span<const DevicePeaks> devices) {
  Json list = Json::array();
  for (const DevicePeaks& device : devices) {
    Json peaks = Json::object();
    for (const auto& [key, peak] : device.peaks) peaks[key] = describe(peak);
    list.push_back(
        {{"name", device.name}, {"uuid", device.uuid}, {"shared", device.shared}, {"peaks", peaks}});
    if (!device.settings.empty()) list.back()["settings"] = device.settings;
  }
  return to_text({{"schema", 1}, {"devices", list}}, 2);
}

std::vector<DevicePeaks> read_peaks(const std::filesystem::path& file) {
  const Json stored = read_json(file);
  std::vector<DevicePeaks> devices;
  for (const Json& entry : stored.at("devices")) {
    DevicePeaks& device = devices.emplace_back();
    device.uuid = entry.at("uuid").get<std::string>();
    device.name = entry.at("name").get<std::string>();
    device.shared = entry.value("shared", false);
    device.settings = entry.value("settings", "");
    for (const auto& [key, peak] : entry.at("peaks").items()) device.peaks[key] = read_peak(peak);
  }
  return devices;
}

}  // namespace flopstat
