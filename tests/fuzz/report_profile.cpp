// libFuzzer's target: whatever a process's file holds, it is refused or reported. See scripts/fuzz.
#include <sstream>

#include "analysis/profile_reader.hpp"
#include "analysis/report_builder.hpp"
#include "live/pace.hpp"
#include "reporters/formats.hpp"
#include "reporters/json/report.hpp"
#include "reporters/text/report.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace flopstat;
  std::istringstream input(std::string(bytes, bytes + size));
  Profile profile;
  try {
    profile = read_profile(input, "input");
  } catch (const std::runtime_error&) {
    return 0;
  }
  Profile peer = profile;
  peer.process.rank = 0;
  const Process other_rank(std::move(peer));
  const Process process(std::move(profile));
  Symbols symbols;
  for (GpuStanding& gpu : standings_of(process, symbols)) {
    Pace pace({});
    pace.add(std::move(gpu));
  }
  const Job job;
  for (const Grouping grouping : {Grouping::kernel, Grouping::size, Grouping::rank, Grouping::range,
                                  Grouping::op, Grouping::module, Grouping::line, Grouping::source}) {
    ReportBuilder builder(job, grouping);
    builder.add(process);
    builder.add(process);
    if (grouping == Grouping::size || grouping == Grouping::rank) builder.add(other_rank);
    const Report report = std::move(builder).finish();
    report_as_json(report);
    report_as_text(report, {.details = true});
    report_as_markdown(report, 1);
    for (const auto format : {report_as_csv, report_as_html, report_as_perfetto, report_as_svg})
      format(report);
  }
  return 0;
}
