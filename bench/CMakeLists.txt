foreach(program launch_rate small_kernels wasted_work)
  add_executable(${program} ${program}.cu)
  target_include_directories(${program} PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
  set_target_properties(${program} PROPERTIES CUDA_ARCHITECTURES 75-virtual)  # the driver compiles it for any GPU
endforeach()

add_library(bare_tracer MODULE bare_tracer.cpp)
target_link_libraries(bare_tracer PRIVATE cupti_headers ${CUPTI_LIBRARY})

add_executable(chip_metrics chip_metrics.cpp)
target_link_libraries(chip_metrics PRIVATE flopstat_common)
