cmake_minimum_required(VERSION 3.22)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
endif()
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(choose_architectures ON)
endif()

project(flopstat VERSION 0.1.0 LANGUAGES CXX CUDA)

if(choose_architectures)
  # wgmma needs 90a. A GPU with no code of its own compiles the nearest PTX below it.
  set(architectures 75-real 80-real 86-real 89-real 90a-real 90-virtual)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "CUDA architectures" FORCE)
endif()

option(FLOPSTAT_TESTS "Build the tests and benchmarks (needs GoogleTest and RapidCheck)" OFF)
option(FLOPSTAT_WERROR "Treat compiler warnings as errors" OFF)

include(cmake/build_settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(common)
add_subdirectory(sass)
add_subdirectory(injection)
add_subdirectory(kernels)
add_subdirectory(profiler)
add_subdirectory(python)

# Each finds the other by these relative paths.
install(TARGETS flopstat RUNTIME DESTINATION bin)
install(TARGETS flopstat_inject LIBRARY DESTINATION lib)
install(FILES include/flopstat/flopstat.h DESTINATION include/flopstat)
install(FILES share/grafana-dashboard.json DESTINATION share/flopstat)
install(FILES share/flopstat.bash DESTINATION share/bash-completion/completions RENAME flopstat)
include(cmake/packaging.cmake)

if(FLOPSTAT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
