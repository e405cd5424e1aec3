#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>
#include <cmath>
#include <regex>
#include <sstream>

#include "analysis/profile_reader.hpp"
#include "common/field_reader.hpp"

namespace flopstat {
namespace {

// A profile with each type of record and each optional part. "#" stands for any whole number, "~" for any
// number, and "$" for any text. Line breaks that spaces follow are not part of it.
constexpr std::string_view every_key =
    R"({"type":"process","format":2,"flopstat":$,"records":15,"job":$,"host":$,
  "state":"complete","started":~,"seconds":~,"paused_seconds":~,"pid":#,"rank":#,"ranks":null,
  "command":["./app"],"cupti":$,"filters":{"options":{"launch-skip":$},"left_out":#,
  "window":{"start":~,"seconds":~,"paused_seconds":~}}}
{"type":"device","id":0,"uuid":$,"name":$,"chip":$,"compute_capability":#,"multiprocessors":#,
  "max_clock_hz":~,"dram_ceiling":~,"transfers":{"to_host":{"copies":#,"bytes":~,"seconds":~}},
  "vitals":{"energy":{"first_joules":0,"last_joules":~},"clock_hz":@,
  "throttled":{"power":#,"thermal":#,"hardware":#,"settings":#},"link_ceiling":~,
  "activity":{"seconds":~,"cycles":~,"dram_seconds":~,
  "active_cycles":{"fp64":~,"fp32":~,"fp16":~,"tensor":~,"tensor_fp64":~,"tensor_int":~}}},
  "traced_until":~,"steps":{"sign":"optimizer","marker":$,"steps":#,"seconds":@,"median_seconds":~,
  "idle_seconds":~,"startup_seconds":~,"slow_steps":#,"slow_seconds":~},
  "sequence":{"stall":{"times":#,"seconds":~,"symbol":$,"range":$},
  "chained":{"times":#,"seconds":~,"symbol":$,"range":$},"outer_copy_seconds":~},
  "ranges":[{"range":$,"entries":#,"seconds":~,"idle_seconds":~}]}
{"type":"kernel","id":0,"symbol":$,"half":"mixed"}
{"type":"kernel","id":1,"symbol":$,"half":"no_arithmetic","sums_in_fp16":true,"not_probed":$}
{"type":"source","kernel":0,"files":[{"path":$},{"path":$,"digest":18446744073709551615}],
  "blocks":[[{"file":1,"line":#,"counter":"ffma","amount":#},{"line":0,"counter":"dadd","amount":#}]]}
{"type":"work","device":0,"kernel":1,"kind":#,"range":$,"band":0,"earlier":true,
  "graph":#,"twin":#,"grid":[#,#,#],
  "block":[#,#,#],"shared_bytes":#,"multiprocessors":#,"mean_threads":~,"grid_fill":[#,#],
  "call":{"routine":$,"operands":$,"sizes":{"n":#,"k":#},"precision":"tensor_bf16","flop":~,"read_bytes":~,
  "written_bytes":~,"shared":true},"folded":true,"in_steps":[0.25,1],"launches":#,"lost":#,"untraced":#,
  "untraced_variance":~,"time":@,"visits":#,
  "vector":{"amounts":@,"seconds":~,"counts":{"ffma":~},"margin":~},
  "tensor":{"amounts":@,"seconds":~,"counts":{}},
  "memory":{"amounts":@,"seconds":~,"counts":{"dram_read":null,"dram_write":~}},
  "time_from_counters":true,"time_from_probes":true,
  "probes":{"amounts":@,"seconds":~,"counts":{"ffma":~,"special":0}},"probes_shared":true,
  "overhead_removed":~,"overhead_possible":~,"obstacle":"budget"}
{"type":"work","device":0,"kernel":0,"kind":18446744073709551615,"folded":false,"launches":#,"lost":0,
  "time":@,"visits":0,"time_from_counters":false,"overhead_removed":0,"overhead_possible":0,
  "obstacle":"too_rare"}
{"type":"graph","graph":#,"launches":#,"lost":#,"time":@,"visits":#,
  "memory":{"amounts":@,"seconds":~,"counts":{"l2_bytes":~}}}
{"type":"kind","kind":#,"key":#,"bins":[~,~],"tally":{"operations":@,"counts":{"ffma":~,"dram_read":null},
  "explained_activity":~,"seconds":~,"search":{"by_call":#,"by_code":#,"all":#},"l2_bytes":@},
  "by_range":[{"operations":@,"counts":{},"explained_activity":~,"seconds":~,"l2_bytes":@,"range":$}]}
{"type":"frame","function":$,"file":$,"line":#}
{"type":"stack","frames":[0,0],"model":$,"module":$,"op":$,"backward":true,"compiled":true,"optimizer":true}
{"type":"attribution","kind":#,"range":$,"shares":[{"stack":0,"launches":#,"sampled":#,"seconds":~,"flop":~}]}
{"type":"read_back","stack":0,"copies":#}
{"type":"failure","symbol":$,"error":$,"launches":#}
{"type":"note","text":$}
{"type":"series","device":0,"bin_seconds":~,"busy":[~,~],"paused":[],"uncounted":[~,0],
  "operations":{"fp32":[~,~]},"dram_bytes":[~,~]}
)";

std::string filled(const auto& whole, const auto& real, const auto& words) {
  std::string form = std::regex_replace(std::string(every_key), std::regex("\n +"), "");
  form = std::regex_replace(form, std::regex("@"), R"({"count":#,"sum":~,"spread":~,"min":~,"max":~})");
  std::ostringstream text;
  text.precision(17);
  for (const char each : form) {
    if (each == '#') {
      text << whole();
    } else if (each == '~') {
      text << real();
    } else if (each == '$') {
      text << '"' << words() << '"';
    } else {
      text << each;
    }
  }
  return text.str();
}

Profile read(const std::string& text) {
  std::istringstream input(text);
  return read_profile(input, "file");
}

// As JSON, where the order of keys and the spelling of numbers mean nothing.
bool same_lines(const std::string& first, const std::string& second) {
  std::istringstream left(first);
  std::istringstream right(second);
  JsonParser left_parser;
  JsonParser right_parser;
  std::string other;
  for (std::string one; std::getline(left, one);) {
    if (!std::getline(right, other) || !left_parser.parse(one).operator==(right_parser.parse(other)))
      return false;
  }
  return !std::getline(right, other);
}

// Each magnitude that the reader allows is as likely as any other.
double any_number() {
  const auto range = rc::gen::inRange<std::uint64_t>(1, std::bit_cast<std::uint64_t>(largest_number));
  return std::bit_cast<double>(*rc::gen::resize(rc::kNominalSize, range));
}

RC_GTEST_PROP(ProfileSchema, EveryValueOfEveryRecordSurvivesReadingAndWriting, ()) {
  const auto piece =
      rc::gen::element<std::string>("a", "\\\"", "\\\\", "\\n", "\\u0000", "é", "\\ud83d\\ude00");
  const std::string text =
      filled([] { return *rc::gen::inRange(1, std::numeric_limits<int>::max()); },
             [] { return *rc::gen::arbitrary<bool>() ? any_number() : *rc::gen::positive<std::uint32_t>(); },
             [&] { return *piece + *piece; });
  RC_ASSERT(same_lines(text, serialize(read(text))));
}

TEST(ProfileSchema, AValueOfTheWrongTypeIsRefusedWithItsKey) {
  const std::string text = filled([] { return 1; }, [] { return 1; }, [] { return "a"; });
  const std::regex member(R"re("(\w+)":)re");
  for (auto each = std::sregex_iterator(text.begin(), text.end(), member); each != std::sregex_iterator();
       ++each) {
    if (each->position() == 1) continue;  // without its type, it is no profile at all
    // The true value moves to a key that readers skip. Nothing takes a list of lists.
    std::string damaged = text;
    damaged.insert(static_cast<std::size_t>(each->position() + each->length()), R"([[]],"skipped":)");
    try {
      read(damaged);
      ADD_FAILURE() << each->str();
    } catch (const std::runtime_error& error) {
      EXPECT_NE(std::string(error.what()).find('\'' + each->str(1) + "' must"), std::string::npos)
          << error.what();
    }
  }
}

TEST(ProfileSchema, AnAbsentCounterIsZeroUnlessItIsReadOnlyOnRequest) {
  const Profile profile = read(filled([] { return 1; }, [] { return 1; }, [] { return "a"; }));
  const Counts counts = profile.work.at(0).probes.value_or(Reading{}).counts;
  EXPECT_EQ(counts[Counter::dfma], 0);
  EXPECT_EQ(counts[Counter::special], 0);
  EXPECT_TRUE(std::isnan(counts[Counter::integer]));
}

TEST(ProfileSchema, BytesThatAreNotUtf8AreReplaced) {
  Profile profile;
  profile.notes = {"a\xffz\xc3"};
  EXPECT_EQ(read(serialize(profile)).notes.at(0), "a\ufffdz\ufffd");
}

}  // namespace
}  // namespace flopstat
