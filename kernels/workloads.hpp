// Every workload, made on the thread's GPU. Each may throw Unsupported.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "common/counters.hpp"
#include "gpus.hpp"
#include "workload.hpp"

namespace flopstat::kernels {

using WorkloadPointer = std::unique_ptr<Workload>;

enum class Number : std::uint8_t { fp64, fp32, fp16, bf16 };
enum class Arithmetic : std::uint8_t { fma, add, multiply };
// Their amounts are results. The last three are the hardware's approximations, for FP32 only.
enum class Function : std::uint8_t { divide, square_root, exp2, rsqrt, sine };

WorkloadPointer arithmetic(Number number, Arithmetic operation);
WorkloadPointer function(Number number, Function function);
WorkloadPointer integer_multiply_add();

// A plain product is dense and sums in 32 bits or more. A sparse one's amount is that of the dense one that
// it stands for. FP6 is a form of FP8.
enum class Product : std::uint8_t { plain, fp16_sums, sparse, fp6 };
WorkloadPointer tensor_by_mma(Precision precision, Product product);
WorkloadPointer tensor_by_wgmma(Precision precision);
WorkloadPointer tensor_by_tcgen05(Precision precision, Product product);

// The ways in which FLOP benchmarks are commonly written.
enum class Classic : std::uint8_t { dependent_chain, interleaved_chains, dot_product, horner };
WorkloadPointer classic(Classic style);
WorkloadPointer cublas_gemm(Number number, bool transpose_a, bool transpose_b);

// A copy's amount is the bytes read plus the bytes written.
enum class Access : std::uint8_t { read, write, copy, memset };
enum class Cache : std::uint8_t { l2, l1, shared };
inline constexpr std::size_t smallest_dram_array_bytes = std::size_t{1} << 29U;
WorkloadPointer dram(Access access, std::size_t largest_array_bytes);
WorkloadPointer cache_read(Cache cache);

enum class Direction : std::uint8_t { to_device, to_host };
enum class HostMemory : std::uint8_t { pinned, pageable };
enum class FileAccess : std::uint8_t { cached, direct };
WorkloadPointer transfer_bandwidth(Direction direction, HostMemory memory);
WorkloadPointer transfer_latency(Direction direction, HostMemory memory);
// To the first of `others` that it can reach.
WorkloadPointer peer_copy(const Gpu& from, std::span<const Gpu> others);
WorkloadPointer file_stream(const std::filesystem::path& file, FileAccess access);

enum class Launching : std::uint8_t { queued, synchronised, in_graph };
WorkloadPointer empty_launches(Launching launching);

// One host thread for each GPU, all meeting at a barrier in each round.
enum class BetweenBarriers : std::uint8_t { nothing, launch_and_wait };
WorkloadPointer lock_step(std::span<const Gpu> gpus, BetweenBarriers work);

// The kernel that runs during a rest.
std::string resting_symbol();

}  // namespace flopstat::kernels
