#include <gtest/gtest.h>

#include <cmath>
#include <sstream>

#include "analysis/profile_reader.hpp"

namespace flopstat {
namespace {

Profile example() {
  Profile profile;
  profile.process = {"1.0", "job", "host", 12, 3, 4, {"./app", "a\nb"}, true, 1e9, 2.5, 0.25};
  profile.devices.push_back(
      {"GPU-1", "name", "GH100", 90, 132, 1.98e9, 3.35e12, {0.5, {0.1, 0.2}, {0, 0.1}}});
  profile.devices[0].series.operations[Precision::fp32] = {10, 20};
  profile.devices[0].transfers.emplace()[Route::to_host] = {3, 4096, 0.5};
  profile.devices[0].vitals = {EnergySpan{1000.125, 1700.5}, Stats{2, 3e9, 0, 1.5e9, 1.5e9}, {{1}}, 63e9};
  profile.kernels.push_back({"kernel", HalfCode::only_arithmetic});
  WorkRecord& work = profile.work.emplace_back();
  work.range = "step";
  work.geometry = Geometry{{1, 2, 3}, {4, 5, 6}, 7};
  work.launches = 9;
  work.time.add(0.125);
  work.overhead_removed = 1e-6;
  work.skip_reason = SkipReason::prints;
  work.readings[Group::vector].emplace(Stats{.count = 1}).counts[Counter::ffma] = 9007199254740991;
  work.readings[Group::memory].emplace(Stats{.count = 1}).counts[Counter::dram_read] = std::nan("");
  profile.failures.push_back({"kernel", "CUDA_ERROR_INVALID_VALUE", 2});
  profile.notes.emplace_back("A note.");
  return profile;
}

Profile read(const std::string& text) {
  std::istringstream input(text);
  return read_profile(input, "file");
}

std::string error_of(const std::string& text) {
  try {
    read(text);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "";
}

std::string changed(const std::string& from, const std::string& to) {
  std::string text = serialize(example());
  return text.replace(text.find(from), from.size(), to);
}

TEST(ProfileFile, ReadsBackAsItWasWritten) {
  const std::string text = serialize(example());
  const Profile profile = read(text);
  EXPECT_EQ(serialize(profile), text);
  const WorkRecord& work = profile.work.at(0);
  EXPECT_EQ(work.readings[Group::vector].value_or(Reading{}).counts[Counter::ffma], 9007199254740991);
  EXPECT_TRUE(std::isnan(work.readings[Group::memory].value_or(Reading{}).counts[Counter::dram_read]));
  EXPECT_FALSE(work.readings[Group::tensor]);
}

TEST(ProfileFile, KeepsCopiesAndVitals) {
  const DeviceRecord device = read(serialize(example())).devices.at(0);
  EXPECT_EQ(device.transfers.value_or(EnumArray<Route, Transfers>{})[Route::to_host].bytes, 4096);
  EXPECT_EQ(device.vitals.energy.value_or(EnergySpan{}).last_joules, 1700.5);
  EXPECT_EQ(device.vitals.clock_hz.mean(), 1.5e9);
  EXPECT_EQ(device.vitals.throttled[Throttle::power], 1U);
  EXPECT_EQ(device.vitals.link_ceiling, 63e9);
}

TEST(ProfileFile, NoCopiesDiffersFromCopiesThatWereNotTraced) {
  Profile profile = example();
  profile.devices[0].transfers.emplace();
  profile.devices.emplace_back();
  profile = read(serialize(profile));
  EXPECT_TRUE(profile.devices.at(0).transfers);
  EXPECT_FALSE(profile.devices.at(1).transfers);
  EXPECT_FALSE(profile.devices.at(1).vitals.energy);
}

TEST(ProfileFile, ACutAnywhereIsNoticed) {
  const std::string text = serialize(example());
  for (std::size_t size = 0; size + 1 < text.size(); ++size)
    EXPECT_NE(error_of(text.substr(0, size)), "") << size;
}

TEST(ProfileFile, ErrorsNameTheLineAndTheCause) {
  EXPECT_EQ(error_of(""), "file is empty");
  EXPECT_EQ(error_of("{\"a\": 1}"), "file, line 1: this is not a flopstat profile");
  EXPECT_EQ(error_of(std::string(100'000, '[')), "file, line 1: values are nested over 16 deep");
  EXPECT_EQ(error_of(changed("\"format\":2", "\"format\":3")),
            "file, line 1: the profile has format 3, and this flopstat reads up to 2; upgrade it");
  EXPECT_EQ(error_of(changed("\"kernel\":0", "\"kernel\":5")), "file, line 4: kernel 5 has not been defined");
  EXPECT_EQ(error_of(changed("\"launches\":9", "\"launches\":-9")),
            "file, line 4: 'launches' must be a whole number, 0 or more");
  EXPECT_EQ(error_of(changed("[1,2,3]", "[1]")), "file, line 4: 'grid' must have three sizes");
}

TEST(ProfileFile, AnUnknownRecordIsRefusedSinceItMayHoldWork) {
  EXPECT_EQ(error_of(changed("\"type\":\"work\"", "\"type\":\"Work\"")),
            "file, line 4: unknown type 'Work'; the file is damaged, or from a later flopstat");
}

TEST(ProfileFile, UnknownKeysAreSkipped) {
  EXPECT_EQ(read(changed("\"lost\"", "\"later\":1,\"lost\"")).work.size(), 1U);
}

}  // namespace
}  // namespace flopstat
