// GPU work for programs that ctypes or a plain call is easiest for. CUDA starts at the first.
#pragma once

extern "C" {
// It does `fmas` FP32 FMAs.
void launch_kernel(const char* name, double microseconds, double fmas);
// Through cuBLAS. It takes a nanosecond for each FMA.
void launch_product(int m, int n, int k);
// True if launches or copies are hooked or traced.
int is_watched();
// Four bytes, after which the GPU waits that long.
void read_back(int microseconds);
void begin_capture();
void* end_capture();
void launch_graph(void* graph);
}
