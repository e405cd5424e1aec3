#include "analysis/findings/kernel_causes.hpp"

#include <fmt/format.h>

#include "common/kernel_roles.hpp"
#include "reporters/words.hpp"

namespace flopstat {
namespace {

// The share of their roofs that the libraries' products reach when nothing is in their way.
constexpr double within_reach = 0.7;
// No kernel is much shorter.
constexpr double shortest_launch = 3e-6;
constexpr std::int64_t aligned_bytes = 16;

bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

bool is_convolution(const CallShape& call) { return call.routine.starts_with("convolution"); }

bool is_product(const CallShape& call) {
  return is_convolution(call) || has(call.routine, "emm") || has(call.routine, "atmul");
}

// 0 unless tensor cores take that type, and want its rows aligned.
std::int64_t element_bytes(std::string_view type) {
  if (type == "fp16" || type == "bf16") return 2;
  if (type == "int8" || type == "e4m3" || type == "e5m2") return 1;
  return type.starts_with("fp32 as") ? 4 : 0;
}

// CUTLASS names a kernel for the elements that it loads at once.
bool is_named_as_unaligned(std::string_view symbol, Precision precision) {
  const auto loads = [&](std::string_view elements) {
    const std::size_t at = symbol.find(elements);
    return at != std::string_view::npos && !symbol.substr(at + elements.size()).starts_with('6');
  };
  if (group_of(precision) != Group::tensor || precision == Precision::tensor_fp64) return false;
  return loads("_align1") || loads("_align2") || (precision != Precision::tensor_tf32 && loads("_align4"));
}

bool is_named_as_aligned(std::string_view symbol) {
  return has(symbol, "nvjet") || has(symbol, "ldg8") || has(symbol, "align8") || has(symbol, "align16");
}

double launches_of(const JudgedWork& work) { return static_cast<double>(work.record.launches); }

// What the useful work of a call could take in that precision.
std::optional<double> seconds_within_reach(const JudgedWork& work, Precision precision) {
  const std::optional<Roof>& compute = work.device.roofs[precision];
  const std::optional<Roof>& memory = work.device.dram_roof;
  if (!work.useful || work.useful->flop == 0 || !compute || !memory) return std::nullopt;
  const double at_roof = std::max(work.useful->flop / compute->rate,
                                  (work.useful->read_bytes + work.useful->written_bytes) / memory->rate);
  return (at_roof / within_reach) + (shortest_launch * launches_of(work));
}

// "cublasGemmEx M=64 N=32 K=16 bf16 runs at 3.1 TFLOP/s"
std::string call_and_rate(const JudgedWork& work, const CallRecord& call) {
  const std::string what =
      call.shape.routine.empty() ? "A product" : fmt::format("{} {}", call.shape.routine, label(call.shape));
  return fmt::format("{} runs at {}", what,
                     scaled(call.flop * launches_of(work) / work.figures.seconds,
                            fmt::format("{}/s", unit(call.precision))));
}

std::optional<Loss> misaligned(const JudgedWork& work, const CallRecord& call) {
  const std::optional<double> reachable = seconds_within_reach(work, call.precision);
  if (!reachable || is_named_as_aligned(work.symbol)) return std::nullopt;
  const bool is_slow = *reachable < within_reach * work.figures.seconds;
  if (!is_named_as_unaligned(work.symbol, call.precision) &&
      (!is_slow || misaligned_sizes(call.shape).empty()))
    return std::nullopt;
  return Loss{
      Cause::misaligned, "", work.figures.seconds - *reachable,
      call_and_rate(work, call) + ", since the fast kernels need rows that are multiples of 16 bytes.",
      "align sizes, strides and pointers to 16 bytes"};
}

std::optional<Loss> off_tensor_cores(const JudgedWork& work, const CallRecord& call) {
  if (call.precision != Precision::fp32 || !(is_product(call.shape) || has(work.symbol, "gemm")))
    return std::nullopt;
  const std::optional<double> with_tf32 = seconds_within_reach(work, Precision::tensor_tf32);
  const std::optional<double> as_it_is = seconds_within_reach(work, Precision::fp32);
  if (!with_tf32 || !as_it_is || *with_tf32 >= *as_it_is) return std::nullopt;
  return Loss{Cause::precision, "products", work.figures.seconds * (1 - (*with_tf32 / *as_it_is)),
              call_and_rate(work, call) + ", without tensor cores.", "allow TF32, or use BF16"};
}

std::optional<Loss> padding(const JudgedWork& work, const CallRecord& call) {
  constexpr double notable = 1.25;
  const Figures& figures = work.figures;
  const std::optional<double> reachable = seconds_within_reach(work, call.precision);
  if (!reachable || call.shared || !is_product(call.shape) || call.shape.sizes.empty()) return std::nullopt;
  const double times = figures.done()[call.precision] / figures.useful[call.precision];
  if (!(times >= notable)) return std::nullopt;
  // The size that fills the least of a usual tile.
  const auto [size, value] = std::ranges::min(call.shape.sizes, {}, [&](const auto& each) {
    constexpr std::int64_t tile = 128;
    const bool is_tiled =
        is_convolution(call.shape) ? each.first == "C" || each.first == "K" : each.first != "batch";
    const auto filled = static_cast<double>(each.second);
    return is_tiled && filled > 0 ? filled / std::ceil(filled / tile) : HUGE_VAL;
  });
  return Loss{
      Cause::padding, "", figures.seconds - std::max(figures.seconds / times, *reachable),
      fmt::format("{}, and executes {:.1f} times its useful FLOPs.", call_and_rate(work, call), times),
      value < 64 ? fmt::format("{} is only {}: batch more work", size, value)
                 : fmt::format("{} is {}: use a multiple of 128", size, value)};
}

std::optional<Loss> stray_fp64(const JudgedWork& work) {
  const Figures& figures = work.figures;
  const Operations counted = operations(figures.counts);
  const std::optional<Roof>& single = work.device.roofs[Precision::fp32];
  const bool is_stray = counted[Precision::fp64] > 0 && counted[Precision::fp64] < counted[Precision::fp32];
  if (!is_stray || !single) return std::nullopt;
  const double in_fp64 = figures.seconds_at_peak[Precision::fp64];
  const double saved = in_fp64 - (counted[Precision::fp64] / single->rate);
  // Under a memory roof, only what stands out above it can be won.
  const bool waits_for_memory = figures.judgement.seconds[Bound::memory] > 0;
  const double most = waits_for_memory ? figures.judgement.seconds_to_win[Bound::memory] : figures.seconds;
  return Loss{
      Cause::precision, "fp64", most * saved / (in_fp64 + figures.seconds_at_peak[Precision::fp32]),
      fmt::format("It executes {} in FP64 beside {} in FP32.", scaled(counted[Precision::fp64], "FLOPs"),
                  scaled(counted[Precision::fp32], "FLOPs")),
      "stray FP64: write 0.5f for 0.5"};
}

// PyTorch's foreach Adam makes 20 passes over arrays of the weights' size, and the fused one 7.
std::optional<Loss> unfused_optimizer(const JudgedWork& work) {
  if (!is_foreach_update(work.symbol)) return std::nullopt;
  return Loss{Cause::unfused, "optimizer", work.figures.seconds * 13 / 20,
              "The optimizer takes a pass over the weights' state for each of its operators.",
              "pass fused=True to the optimizer"};
}

struct GridSize {
  double blocks;  // for folded sizes, the multiprocessors that the largest would fill
  std::string label;
  std::string evidence;
};

std::optional<GridSize> grid_size(const WorkRecord& work, double multiprocessors) {
  if (const std::optional<Geometry>& geometry = work.geometry) {
    const auto volume = [](const auto& sides) { return 1.0 * sides[0] * sides[1] * sides[2]; };
    const double blocks = volume(geometry->grid);
    const std::string label = counted(static_cast<std::uint64_t>(std::min(blocks, 1e18)), "block", "blocks");
    return GridSize{blocks, label,
                    fmt::format("A launch has {} of {} threads, for {} multiprocessors.", label,
                                grouped(volume(geometry->block)), multiprocessors)};
  }
  if (!work.grid_fill) return std::nullopt;
  const double filled = std::ceil(1.0 * work.grid_fill->most / GridFill::a_multiprocessor);
  return GridSize{
      filled, "few threads",
      fmt::format("Its launches, of many sizes, have threads for at most {} of the {} multiprocessors.",
                  filled, multiprocessors)};
}

std::optional<Loss> small_grid(const JudgedWork& work) {
  const Judgement& judgement = work.figures.judgement;
  if (judgement.seconds[Bound::compute] + judgement.seconds[Bound::memory] > 0 ||
      work.record.skip_reason == SkipReason::waits)
    return std::nullopt;
  const double multiprocessors = work.device.multiprocessors;
  const std::optional<GridSize> grid = grid_size(work.record, multiprocessors);
  const bool was_judged_so = judgement.seconds[Bound::parallelism] > 0;
  if (!grid || (!was_judged_so && 2 * grid->blocks >= multiprocessors)) return std::nullopt;
  const double most = was_judged_so ? judgement.seconds_to_win[Bound::parallelism]
                                    : work.figures.seconds * (1 - (grid->blocks / multiprocessors));
  return Loss{Cause::small_grid, "",
              std::min(most, work.figures.seconds - (shortest_launch * launches_of(work))), grid->evidence,
              grid->label + (work.record.call || is_from_a_framework(work.symbol) ? ": batch more work"
                                                                                  : ": launch more threads")};
}

std::optional<Loss> slow_kernel(const JudgedWork& work) {
  const Figures& figures = work.figures;
  const double to_win = figures.judgement.seconds_to_win[Bound::latency];
  if (to_win == 0 || work.record.call || is_from_a_framework(work.symbol)) return std::nullopt;
  return Loss{Cause::slow_kernel, work.symbol,
              std::min(to_win, figures.seconds - (shortest_launch * launches_of(work))),
              fmt::format("Its grid fills the GPU, and it reaches {} of its nearest roof.",
                          percent(100 * (1 - (to_win / figures.seconds)))),
              "study it in Nsight Compute"};
}

}  // namespace

std::vector<std::pair<std::string, std::int64_t>> misaligned_sizes(const CallShape& call) {
  // A product's short side is padded within one tile, whatever it is.
  constexpr std::int64_t shortest = 64;
  const std::int64_t bytes = element_bytes(call.type);
  std::vector<std::pair<std::string, std::int64_t>> sizes;
  if (bytes == 0 || !is_product(call)) return sizes;
  for (const auto& [size, value] : call.sizes) {
    const bool is_a_row =
        is_convolution(call) ? size == "C" || size == "K" : size != "batch" && value >= shortest;
    if (is_a_row && value % (aligned_bytes / bytes) != 0) sizes.emplace_back(size, value);
  }
  return sizes;
}

std::optional<Loss> loss_in(const JudgedWork& work) {
  if (!work.figures.timed() || work.figures.communication_seconds > 0) return std::nullopt;
  if (const std::optional<CallRecord>& call = work.record.call) {
    for (const auto rule : {misaligned, off_tensor_cores, padding}) {
      if (std::optional<Loss> loss = rule(work, *call); loss && loss->seconds > 0) return loss;
    }
  }
  // The larger, since a little stray FP64 must not hide a grid of one block.
  std::optional<Loss> largest;
  for (const auto rule : {unfused_optimizer, stray_fp64, small_grid}) {
    std::optional<Loss> loss = rule(work);
    if (loss && loss->seconds > (largest ? largest->seconds : 0)) largest = std::move(loss);
  }
  constexpr double explains_it = 0.05;
  if (largest && largest->seconds >= explains_it * work.figures.seconds) return largest;
  return slow_kernel(work);
}

}  // namespace flopstat
