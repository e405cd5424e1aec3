find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
find_program(XZ xz REQUIRED)

# The tests do little work, and compile in half the time this way.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

set(sample_architectures 75 80 86 89 90a)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  list(APPEND sample_architectures 100a 120a)
endif()
if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler -ccbin ${CMAKE_CUDA_HOST_COMPILER})
endif()
set(linked_samples_flags -rdc=true)
foreach(sample code_samples linked_samples tensor_samples)
  foreach(architecture ${sample_architectures})
    set(cubin ${CMAKE_CURRENT_BINARY_DIR}/${sample}.${architecture}.cubin)
    add_custom_command(OUTPUT ${cubin} DEPENDS data/${sample}.cu
      COMMAND ${CMAKE_CUDA_COMPILER} ${host_compiler} -cubin -arch=sm_${architecture} ${${sample}_flags} -o ${cubin}
              ${CMAKE_CURRENT_SOURCE_DIR}/data/${sample}.cu)
    list(APPEND generated_data ${cubin})
  endforeach()
endforeach()
set(lined_flags -lineinfo)
foreach(sample lined probed namesake)
  set(cubin ${CMAKE_CURRENT_BINARY_DIR}/${sample}.90a.cubin)
  add_custom_command(OUTPUT ${cubin} DEPENDS data/${sample}.cu fake_cuda/work.hpp
    COMMAND ${CMAKE_CUDA_COMPILER} ${host_compiler} -cubin -arch=sm_90a ${${sample}_flags} -o ${cubin}
            ${CMAKE_CURRENT_SOURCE_DIR}/data/${sample}.cu)
  list(APPEND generated_data ${cubin})
endforeach()
add_custom_command(OUTPUT gpt2-launches.tsv DEPENDS data/gpt2-launches.tsv.xz
  COMMAND ${XZ} -dc ${CMAKE_CURRENT_SOURCE_DIR}/data/gpt2-launches.tsv.xz > gpt2-launches.tsv)
add_custom_target(test_data DEPENDS ${generated_data} gpt2-launches.tsv)

# What `flopstat inspect` is tested on. Making PTX alone is quick.
add_custom_command(OUTPUT vector_peaks.ptx DEPENDS ${PROJECT_SOURCE_DIR}/kernels/vector_peaks.cu
  COMMAND ${CMAKE_CUDA_COMPILER} ${host_compiler} -ptx -arch=sm_90 -std=c++20 -I${PROJECT_SOURCE_DIR}
          -MD -MF vector_peaks.d -o ${CMAKE_CURRENT_BINARY_DIR}/vector_peaks.ptx ${PROJECT_SOURCE_DIR}/kernels/vector_peaks.cu
  DEPFILE ${CMAKE_CURRENT_BINARY_DIR}/vector_peaks.d)
add_custom_command(OUTPUT awkward.fatbin DEPENDS data/awkward.ptx
  COMMAND ${CMAKE_CUDA_COMPILER} ${host_compiler} -fatbin -rdc=true -arch=sm_90 -o awkward.fatbin
          ${CMAKE_CURRENT_SOURCE_DIR}/data/awkward.ptx)
add_custom_target(inspect_data DEPENDS vector_peaks.ptx awkward.fatbin)
add_dependencies(inspect_data wasted_work)

add_subdirectory(cupti)
add_subdirectory(sass)

add_executable(unit_tests
  unit/backoff_test.cpp
  unit/bounded_queue_test.cpp
  unit/changing_sizes_test.cpp
  unit/chip_fit_test.cpp
  unit/chip_sampling_test.cpp
  unit/datasheets_test.cpp
  unit/diagnosis_test.cpp
  unit/error_estimate_test.cpp
  unit/estimate_test.cpp
  unit/gpt2_log_test.cpp
  unit/history_test.cpp
  unit/json_test.cpp
  unit/kernel_names_test.cpp
  unit/device_stats_test.cpp
  unit/line_flops_test.cpp
  unit/machine_code_test.cpp
  unit/measured_time_test.cpp
  unit/memory_map_test.cpp
  unit/pace_test.cpp
  unit/peak_suite_test.cpp
  unit/peaks_test.cpp
  unit/probe_sampling_test.cpp
  unit/profile_file_test.cpp
  unit/profile_schema_test.cpp
  unit/rdma_test.cpp
  unit/recipes_test.cu
  unit/record_buffer_test.cpp
  unit/sampler_test.cpp
  unit/settings_test.cpp
  unit/simulation.cpp
  unit/steps_test.cpp
  unit/symbols_test.cpp
  unit/timeline_test.cpp
  unit/validation_test.cpp
  unit/verdict_test.cpp
  unit/words_test.cpp)
set_target_properties(unit_tests PROPERTIES CUDA_ARCHITECTURES 75-virtual)  # none of it runs on a GPU
target_link_libraries(unit_tests PRIVATE injection_calls injection_counters injection_output injection_timing flopstat_profiler
                      ${CUPTI_LIBRARY} GTest::gtest_main rapidcheck)
target_compile_definitions(unit_tests PRIVATE GENERATED_DATA="${CMAKE_CURRENT_BINARY_DIR}")
# The routines are checked against the real headers and descriptors, which need no GPU.
find_library(CUDNN_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
find_path(CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(CUDNN_LIBRARY AND CUDNN_INCLUDE_DIR AND TARGET CUDA::cublasLt AND TARGET CUDA::cusolver AND TARGET CUDA::cufft)
  target_sources(unit_tests PRIVATE unit/calls/blas_test.cpp unit/calls/cudnn_test.cpp unit/calls/headers_test.cpp
                 unit/calls/others_test.cpp)
  target_include_directories(unit_tests SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
  target_link_libraries(unit_tests PRIVATE ${CUDNN_LIBRARY} CUDA::cublasLt CUDA::cusparse)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
  set_source_files_properties(unit/calls/headers_test.cpp PROPERTIES
    COMPILE_DEFINITIONS "TOOLKIT_HEADERS=\"${toolkit_headers}\";CUDNN_HEADERS=\"${CUDNN_INCLUDE_DIR}\"")
else()
  message(WARNING "Without cuDNN and the toolkit's math libraries, the formulas of their calls are not tested.")
endif()
add_dependencies(unit_tests test_data inspect_data)
add_test(NAME unit_tests COMMAND unit_tests)

# scripts/fuzz links it, with clang. Here it is only kept compiling.
add_library(fuzz_target OBJECT fuzz/report_profile.cpp)
target_link_libraries(fuzz_target PRIVATE flopstat_profiler)

# The fakes take the real libraries' names, in a folder that only fake_program searches.
add_library(fake_cuda SHARED fake_cuda/driver.cpp fake_cuda/driver_queries.cpp fake_cuda/events.cpp
            fake_cuda/graphs.cpp fake_cuda/machine.cpp fake_cuda/made_up_cubin.cpp fake_cuda/memory.cpp
            fake_cuda/modules.cpp fake_cuda/probes.cpp fake_cuda/streams.cpp)
add_library(fake_checkpoint SHARED fake_cuda/checkpoint.cpp)
add_library(fake_cublas SHARED fake_cuda/cublas.cpp)
add_library(fake_plugin MODULE fake_cuda/plugin.cpp)
add_library(fake_cupti SHARED fake_cuda/cupti_activity.cpp fake_cuda/cupti_profiler.cpp)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
set_target_properties(fake_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION ${CUDAToolkit_VERSION_MAJOR})
set_target_properties(fake_checkpoint PROPERTIES OUTPUT_NAME checkpoint)
set_target_properties(fake_cublas PROPERTIES OUTPUT_NAME cublas)
set_target_properties(fake_cuda fake_cupti fake_checkpoint fake_cublas fake_plugin
                      PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake)
target_link_libraries(fake_cuda PUBLIC cupti_headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_libraries(fake_cupti PUBLIC fake_cuda PRIVATE flopstat_common)
target_link_options(fake_cupti PRIVATE LINKER:--exclude-libs,ALL)
target_link_libraries(fake_checkpoint PRIVATE fake_cuda)
target_link_libraries(fake_cublas PRIVATE cupti_headers)
target_link_libraries(fake_plugin PRIVATE fake_cublas ${CMAKE_DL_LIBS})

# As 12.1, it can trace and cannot count.
math(EXPR older_major "${CUDAToolkit_VERSION_MAJOR} - 1")
add_library(fake_old_cupti SHARED fake_cuda/cupti_activity.cpp)
set_target_properties(fake_old_cupti PROPERTIES OUTPUT_NAME cupti SOVERSION ${older_major}
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake/old)
target_link_libraries(fake_old_cupti PUBLIC fake_cuda)
target_compile_definitions(fake_old_cupti PRIVATE FAKE_CUPTI_12_1)

add_library(fake_old_cuda SHARED $<TARGET_OBJECTS:fake_cuda>)
set_target_properties(fake_old_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LINKER_LANGUAGE CXX
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake/old)
target_link_libraries(fake_old_cuda PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(fake_old_cuda PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/fake_cuda/driver_12_2.map)

add_library(fake_nvml SHARED fake_cuda/nvml.cpp)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake)
target_link_libraries(fake_nvml PRIVATE fake_cuda nvml_headers)

add_executable(fake_program fake_cuda/program.cpp fake_cuda/range_steps.cpp)
target_include_directories(fake_program PRIVATE ${PROJECT_SOURCE_DIR}/include)
# The old kind of run path comes before LD_LIBRARY_PATH, where a real driver may be.
target_link_options(fake_program PRIVATE LINKER:--no-as-needed LINKER:--disable-new-dtags)
target_link_libraries(fake_program PRIVATE fake_cupti fake_cublas)
target_compile_definitions(fake_program PRIVATE CUBIN_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(fake_program test_data fake_checkpoint fake_nvml fake_plugin)

# It has the name of a framework, whose functions are no callers.
add_library(fake_kernels SHARED fake_cuda/kernels.cpp)
set_target_properties(fake_kernels PROPERTIES OUTPUT_NAME torch_kernels
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake)
target_link_options(fake_kernels PRIVATE LINKER:--no-as-needed LINKER:--disable-new-dtags)
target_link_libraries(fake_kernels PUBLIC fake_cupti fake_cublas)
target_compile_definitions(fake_kernels PRIVATE CUBIN_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(fake_kernels test_data fake_checkpoint fake_nvml)
add_library(fake_kineto MODULE fake_cuda/kineto.cpp)
set_target_properties(fake_kineto PROPERTIES OUTPUT_NAME torch_cpu
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake/torch)
target_link_libraries(fake_kineto PRIVATE fake_cupti)
add_executable(fake_callers fake_cuda/callers.cpp)
target_compile_options(fake_callers PRIVATE -O1 -fno-inline)
target_link_libraries(fake_callers PRIVATE fake_kernels)

add_executable(gpu_workloads gpu/bounds.cu gpu/counting.cu gpu/dense.cu gpu/graphs.cu gpu/guest.cu gpu/kills.cu
               gpu/launches.cu gpu/lifetime.cu
               gpu/main.cu gpu/probes.cu gpu/regions.cu gpu/tensor.cu)
target_include_directories(gpu_workloads PRIVATE ${PROJECT_SOURCE_DIR}/kernels ${PROJECT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(gpu_workloads PRIVATE ${CMAKE_DL_LIBS})
