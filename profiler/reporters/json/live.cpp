#include "reporters/live.hpp"
#include "reporters/estimate_words.hpp"

namespace flopstat {
namespace {

// Like the report's totals, of the work that is known.
Json describe(const Done& work) {
  const auto unless_unknown = [&](double known_seconds, double rate) {
    return known_seconds > 0 || work.seconds == 0 || rate > 0 ? Json(rate) : Json();
  };
  Json object = {
      {"launches_per_second", work.launches},
      {"counted_fraction",
       work.seconds > 0 ? Json(std::min(work.counted_seconds / work.seconds, 1.0)) : Json()},
      {"dram_bytes_per_second", unless_unknown(work.memory_seconds, work.dram_read + work.dram_write)},
      {"fp16_is_upper_bound", work.fp16_is_upper_bound},
      {"vector_is_lower_bound", work.is_lower_bound(Group::vector)}};
  for (const Precision precision : all_of<Precision>) {
    object[is_integer(precision) ? "op_per_second" : "flop_per_second"][name(precision)] =
        unless_unknown(work.known_seconds(precision), work.operations[precision]);
  }
  return object;
}

Json describe(const LiveRates& rates) {
  Json object = describe(rates.per_second);
  object.update({{"gpus", rates.gpus.size()},
                 {"busy_fraction", rates.busy_share()},
                 {"counting_fraction", rates.counting_share},
                 {"watts", or_null(rates.watts())},
                 {"estimate", estimate_as_json(rates.estimate())},
                 {"peaks", Json::object()}});
  for (const Precision precision : rates.precisions()) {
    if (const std::optional<Roof>& peak = rates.roofs[precision])
      object["peaks"][name(precision)] = {{"per_second", peak->rate}, {"is_ceiling", !peak->measured}};
  }
  Json kernels = Json::array();
  for (const LiveKernel& kernel : rates.kernels) {
    Json entry = {{"name", kernel.name}, {"seconds_per_second", kernel.per_second.seconds}};
    entry.update(describe(kernel.per_second));
    kernels.push_back(std::move(entry));
  }
  object["kernels"] = kernels;
  return object;
}

Json describe(const LiveProcess& process) {
  Json rates;
  if (process.per_second) {
    rates = describe(*process.per_second);
    rates["busy_fraction"] = process.busy_share;
  }
  return {{"host", process.host},
          {"pid", process.pid},
          {"rank", or_null(process.rank)},
          {"state", name(process.life)},
          {"quiet_seconds", process.quiet_seconds},
          {"stuck_seconds", or_null(process.stuck_seconds)},
          {"rates", rates}};
}

}  // namespace

std::string live_as_json(const LiveView& view) {
  Json processes = Json::array();
  for (const LiveProcess& process : view.processes) processes.push_back(describe(process));
  return to_text({{"schema", 1},
                  {"seconds", view.seconds},
                  {"rates", view.rates ? describe(*view.rates) : Json()},
                  {"processes", processes},
                  {"missing_ranks", view.missing_ranks},
                  {"notes", view.notes}});
}

}  // namespace flopstat
