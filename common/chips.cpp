// tests/cupti checks every row against real CUPTIs.
#include "common/chips.hpp"

#include <algorithm>
#include <array>

namespace flopstat {
namespace {

using enum Counter;

Pass operator+(Pass pass, const Pass& more) {
  pass.insert(pass.end(), more.begin(), more.end());
  return pass;
}

Pass instructions(std::initializer_list<Counter> counters) {
  Pass pass;
  for (const Counter counter : counters) {
    pass.push_back(
        {"sm__sass_thread_inst_executed_op_" + std::string(name(counter)) + "_pred_on.sum", counter});
  }
  return pass;
}

Pass tensor(const std::string& path, Counter counter, double ops_per_activity = 0) {
  return {{"sm__ops_path_tensor_" + path + ".sum", counter, 1, ops_per_activity}};
}

// Splits a metric that needs two passes into its dense and sparse parts, which need one each.
Pass dense(const std::string& path, Counter counter, double ops_per_activity = 0) {
  return tensor(path + "_sparsity_off", counter, ops_per_activity);
}
Pass sparse(const std::string& path, Counter counter) { return tensor(path + "_sparsity_on", counter); }

Chip chip(std::vector<std::string_view> names, const Pass& instruction_metrics,
          std::vector<Pass> hardware_passes) {
  Chip result{std::move(names), {instruction_metrics}};
  for (Pass& pass : hardware_passes) {
    result.passes.push_back(std::move(pass) + Pass{{"gpu__time_duration.sum", nanoseconds}});
  }
  return result;
}

std::vector<Chip> make_chips() {
  const Pass scalar = instructions({fadd, fmul, ffma, dadd, dmul, dfma, hadd, hmul, hfma});
  const Pass packed = scalar + instructions({fadd2, fmul2, ffma2});

  const Pass bytes = {{"lts__t_bytes.sum", l2_bytes},
                      {"dram__bytes_read.sum", dram_read},
                      {"dram__bytes_write.sum", dram_write}};

  // Where HFMA2 can run in the tensor pipe, it is taken out of the activity. On GH100 it holds two cycles.
  const std::string hfma2 = "sm__inst_executed_pipe_tensor_op_hmma_type_hfma2.sum";
  const Pass cycles = {{"sm__pipe_tensor_cycles_active.sum", tensor_activity}};
  const Pass hopper_cycles = cycles + Pass{{hfma2, tensor_activity, -2}};
  const Pass issued = {{"sm__inst_executed_pipe_tensor.sum", tensor_activity}, {hfma2, tensor_activity, -1}};

  const Pass fp64 = tensor("src_fp64", tensor_fp64);
  const Pass tf32 = tensor("src_tf32_dst_fp32", tensor_tf32);
  const Pass bf16 = tensor("src_bf16_dst_fp32", tensor_bf16);
  const Pass fp16 = tensor("src_fp16_dst_fp32", tensor_fp16);
  const Pass pure_fp16 = tensor("src_fp16_dst_fp16", tensor_fp16);
  const Pass fp4 = tensor("src_fp4_dst_fp32", tensor_fp4);
  const Pass int8 = tensor("src_int8", tensor_int8);
  const Pass int1 = tensor("src_int1", tensor_int1);

  const auto ampere = [&](const Pass& first, const Pass& with_fp64) {
    return std::vector<Pass>{first,
                             fp16,
                             bf16,
                             tf32,
                             pure_fp16,
                             with_fp64,
                             dense("src_int8", tensor_int8),
                             sparse("src_int8", tensor_int8),
                             dense("src_int4", tensor_int4),
                             sparse("src_int4", tensor_int4)};
  };
  const auto and_pass = [](std::vector<Pass> passes, const Pass& last) {
    passes.push_back(last);
    return passes;
  };

  // FP6, and FP4 that runs in the FP8 path, run at FP8's rate and are reported with it.
  const auto datacenter_blackwell = [&](const Pass& first, std::initializer_list<std::string> fp8_paths) {
    std::vector<Pass> passes = {first + fp64, bf16, fp16};
    const auto add_split = [&](const std::string& path, Counter counter) {
      passes.push_back(dense(path, counter));
      passes.push_back(sparse(path, counter));
    };
    add_split("op_utchmma_src_tf32_dst_fp32", tensor_tf32);
    for (const std::string& path : fp8_paths) add_split("op_utcqmma_src_" + path, tensor_fp8);
    add_split("op_utchmma_src_fp16_dst_fp16", tensor_fp16);
    passes.push_back(tensor("op_hmma_src_tf32_dst_fp32", tensor_tf32));
    passes.push_back(tensor("op_hmma_src_fp16_dst_fp16", tensor_fp16));
    passes.push_back(tensor("op_imma_src_int8", tensor_int8));
    return passes;
  };
  const auto gb100 = [&](const Pass& first) {
    const auto passes = datacenter_blackwell(first + fp4, {"fp4_fp6_fp8_dst_fp32", "fp4_fp6_fp8_dst_fp16"});
    return and_pass(and_pass(passes, dense("op_utcimma_src_int8", tensor_int8)),
                    sparse("op_utcimma_src_int8", tensor_int8));
  };
  const auto gb110 = [&](const Pass& first) {
    return datacenter_blackwell(first, {"fp8_dst_fp32", "fp8_dst_fp16", "fp4_fp6_dst_fp32", "fp4_fp6_dst_fp16"});
  };
  const auto gb20x = [&](const Pass& first) {
    return std::vector<Pass>{first + pure_fp16,
                             bf16,
                             fp16,
                             tf32,
                             tensor("src_fp8_dst_fp32", tensor_fp8),
                             fp4 + fp64,
                             int8,
                             tensor("src_fp8_dst_fp16", tensor_fp8),
                             tensor("src_fp4_fp6_dst_fp32", tensor_fp8),
                             tensor("src_fp4_fp6_dst_fp16", tensor_fp8)};
  };

  // Measured on an H100: mma.sync does two thirds of wgmma's work in an active cycle.
  constexpr double wgmma = 1024;
  constexpr double mma = wgmma * 2 / 3;

  return {
      chip({"TU116", "TU117"}, scalar, {bytes}),
      chip({"TU102", "TU104", "TU106"}, scalar,
           {bytes + cycles + pure_fp16, tensor("src_fp16_bf16_tf32_dst_fp32", tensor_fp16) + int8 +
                                            tensor("src_int4", tensor_int4) + int1}),
      chip({"GA100", "GA10B"}, scalar, ampere(bytes + issued + fp64, int1)),
      chip({"GA102", "GA103", "GA104", "GA106", "GA107"}, scalar, ampere(bytes + cycles, fp64 + int1)),
      chip({"AD102", "AD103", "AD104", "AD106", "AD107"}, scalar,
           and_pass(ampere(bytes + cycles, fp64 + tensor("src_fp8", tensor_fp8)), int1)),
      chip({"GH100"}, scalar,
           {bytes + hopper_cycles + tensor("op_hgmma_src_bf16_dst_fp32", tensor_bf16, wgmma) +
                tensor("op_hgmma_src_fp16", tensor_fp16, wgmma) +
                tensor("op_hgmma_src_tf32_dst_fp32", tensor_tf32, wgmma / 2),
            tensor("op_hmma_src_bf16_dst_fp32", tensor_bf16, mma) + tensor("src_fp8", tensor_fp8, wgmma * 2),
            tensor("op_hmma_src_fp16_dst_fp32", tensor_fp16, mma) +
                tensor("op_igmma_src_int8", tensor_int8, wgmma * 2),
            tensor("op_hmma_src_fp16_dst_fp16", tensor_fp16, mma) + tensor("src_fp64", tensor_fp64, 64),
            tensor("op_hmma_src_tf32_dst_fp32", tensor_tf32, mma / 2),
            dense("op_imma_src_int8", tensor_int8, mma * 2), sparse("op_imma_src_int8", tensor_int8), int1}),
      chip({"GB100", "GB102"}, packed, gb100(bytes + cycles)),
      chip({"GB10B", "GB10C"}, scalar, gb100(bytes + cycles)),
      chip({"GB110", "GB112"}, packed, gb110(bytes + cycles + fp4)),
      chip({"GR100"}, packed, and_pass(gb110(bytes + cycles), fp4)),
      chip({"GB202", "GB203", "GB205", "GB206", "GB207", "GB20B", "GB20C"}, scalar, gb20x(bytes + cycles)),
  };
}

std::vector<Chip> with_other_instructions(std::vector<Chip> table) {
  constexpr std::array<std::string_view, 3> no_room_for_special = {"TU102", "GA100", "GB202"};
  for (Chip& row : table) {
    row.passes[instruction_pass].push_back(instructions({integer}).front());
    if (std::ranges::count(no_room_for_special, row.names.front()) == 0)
      row.passes[memory_pass].push_back({"sm__thread_inst_executed_pipe_xu_pred_on.sum", special});
  }
  return table;
}

}  // namespace

bool explains_activity(const Chip& chip) {
  return std::ranges::any_of(chip.passes[memory_pass],
                             [](const Metric& metric) { return metric.ops_per_activity > 0; });
}

PassSet tensor_passes(const Chip& chip, PrecisionSet types) {
  if (explains_activity(chip)) types = any_precision;
  const auto is_wanted = [&](const Metric& metric) {
    return std::ranges::any_of(all_of<Precision>, [&](Precision type) {
      return (types & set_of(type)) != 0 && metric.counter == counter_of(type);
    });
  };
  PassSet found = 0;
  for (std::size_t pass = memory_pass; pass < chip.passes.size(); ++pass) {
    // An empty one stands for types that we have no name for.
    if (chip.passes[pass].empty() || std::ranges::any_of(chip.passes[pass], is_wanted)) found |= just(pass);
  }
  return found;
}

std::span<const Chip> chips(Instructions instructions) {
  // Never destroyed: CUPTI calls back after static destructors have run.
  static const auto* const fp = new std::vector<Chip>(make_chips());
  if (instructions == Instructions::fp) return *fp;
  static const auto* const all = new std::vector<Chip>(with_other_instructions(*fp));
  return *all;
}

const Chip* find_chip(std::string_view name, Instructions instructions) {
  for (const Chip& candidate : chips(instructions)) {
    if (std::ranges::count(candidate.names, name) > 0) return &candidate;
  }
  return nullptr;
}

}  // namespace flopstat
