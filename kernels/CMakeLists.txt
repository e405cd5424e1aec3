add_library(flopstat_kernels STATIC
  cache_peaks.cu
  classics.cu
  cublas_gemm.cu
  dram_peaks.cu
  file_stream.cu
  gpus.cu
  launches.cu
  mma_peaks.cu
  probe_cases.cu
  tcgen05_peaks.cu
  timing.cu
  transfers.cu
  vector_peaks.cu
  wgmma_peaks.cu)
target_include_directories(flopstat_kernels PUBLIC . ${PROJECT_SOURCE_DIR})
target_compile_definitions(flopstat_kernels PRIVATE FLOPSTAT_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
target_link_libraries(flopstat_kernels PRIVATE CUDA::cudart_static)

add_executable(demo demo.cu)
