#include "common/chip_fit.hpp"

#include <algorithm>
#include <optional>

namespace flopstat {
namespace {

using enum Counter;

constexpr std::string_view tensor_prefix = "sm__ops_path_tensor_";

std::string_view base_name(const Metric& metric) {
  return std::string_view(metric.name).substr(0, metric.name.find('.'));
}

// Chips that share the host's memory have no DRAM counters, so their traffic is taken at L2.
std::optional<Metric> as_listed(const Metric& metric, const MetricNames& listed) {
  constexpr double sector = 32;
  for (const Metric& each : {metric,
                             {"dram__bytes_op_read.sum", dram_read},
                             {"dram__bytes_op_write.sum", dram_write},
                             {"lts__d_sectors_fill_sysmem.sum", dram_read, sector},
                             {"lts__t_sectors_aperture_sysmem_op_write.sum", dram_write, sector}}) {
    if (each.counter == metric.counter && listed.contains(base_name(each))) return each;
  }
  return std::nullopt;
}

Chip fit_names(Chip chip, const MetricNames& listed) {
  for (std::size_t pass = 0; pass < chip.passes.size(); ++pass) {
    Pass fitted;
    for (const Metric& metric : chip.passes[pass]) {
      if (const std::optional<Metric> found = as_listed(metric, listed)) {
        fitted.push_back(*found);
      } else if (group_of(metric.counter) != Group::memory && metric.counter != integer) {
        fitted.push_back(metric);
        chip.refused |= just(pass);
      }
    }
    chip.passes[pass] = fitted;
  }
  return chip;
}

// A metric is read itself, or as its dense and sparse parts, or as the sum of narrower ones.
// NOLINTNEXTLINE(misc-no-recursion)
bool is_read(const std::string& metric, const MetricNames& read, const MetricNames& listed) {
  if (read.contains(metric)) return true;
  if (read.contains(metric + "_sparsity_off") && read.contains(metric + "_sparsity_on")) return true;
  const std::string path = metric.substr(tensor_prefix.size());
  bool has_parts = false;
  for (auto part = listed.lower_bound(tensor_prefix);
       part != listed.end() && part->starts_with(tensor_prefix); ++part) {
    const bool by_instruction = path.starts_with("src") && *part != metric && part->ends_with("_" + path);
    const bool by_result =
        !path.starts_with("src") && part->starts_with(metric + "_dst_") &&
        part->find('_', metric.size() + std::string_view("_dst_").size()) == std::string::npos;
    if (!by_instruction && !by_result) continue;
    if (!is_read(*part, read, listed)) return false;
    has_parts = true;
  }
  return has_parts;
}

// Only names carry over from another chip: not what fits beside the bytes, nor the work of an active cycle.
Chip borrow(const Chip& table, const MetricNames& listed, Instructions instructions) {
  const Metric duration{"gpu__time_duration.sum", nanoseconds};
  Chip chip{table.names, {find_chip("GB100", instructions)->passes[instruction_pass], {}}};
  std::erase_if(chip.passes[instruction_pass], [&](const Metric& metric) {
    return metric.counter >= fadd2 && !listed.contains(base_name(metric));
  });
  chip.passes[memory_pass] = find_chip("GA102")->passes[memory_pass];
  for (const Pass& pass : table.passes) {
    Pass types;
    for (const Metric& metric : pass) {
      if (group_of(metric.counter) == Group::tensor && listed.contains(base_name(metric)))
        types.push_back({metric.name, metric.counter});
    }
    if (types.empty()) continue;
    types.push_back(duration);
    chip.passes.push_back(types);
  }
  return chip;
}

Chip nearest_table(const MetricNames& listed, Instructions instructions) {
  std::vector<Chip> borrowed;
  for (const Chip& table : chips()) borrowed.push_back(borrow(table, listed, instructions));
  Chip best = std::ranges::min(borrowed, {}, [&](const Chip& each) {
    return std::pair(unread_tensor_types(each, listed).size(), each.passes.size());
  });
  // So that no tensor count is ever taken for whole.
  if (best.passes.size() == memory_pass + 1 || !unread_tensor_types(best, listed).empty()) {
    best.refused = just(best.passes.size());
    best.passes.emplace_back();
  }
  return best;
}

}  // namespace

Chip fit_chip(std::string_view name, const MetricNames& listed, Instructions instructions) {
  const Chip* table = find_chip(name, instructions);
  return fit_names(table != nullptr ? *table : nearest_table(listed, instructions), listed);
}

std::vector<std::string> unread_tensor_types(const Chip& chip, const MetricNames& listed) {
  MetricNames read;
  for (const Pass& pass : chip.passes) {
    for (const Metric& metric : pass) read.emplace(base_name(metric));
  }
  const std::string by_source = std::string(tensor_prefix) + "src_";
  std::vector<std::string> unread_types;
  for (auto type = listed.lower_bound(by_source); type != listed.end() && type->starts_with(by_source);
       ++type) {
    const bool is_a_part = type->find("sparsity") != std::string::npos || type->ends_with("realtime");
    if (!is_a_part && !is_read(*type, read, listed)) unread_types.push_back(*type);
  }
  return unread_types;
}

}  // namespace flopstat
