// The tables of `top`.
#pragma once

#include "reporters/live.hpp"

namespace flopstat {

// Each precision, bandwidth, busy share and power.
std::string rates_table(const LiveRates& rates, const LiveHistory& history, const Screen& screen);
// Those in trouble come first where not all fit.
std::string process_table(const LiveView& view, std::size_t rows);
std::string live_kernel_table(const LiveRates& rates, std::size_t rows, std::size_t width);

}  // namespace flopstat
