find_package(CUDAToolkit 12.6 REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/rapidjson.cmake)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
if(NOT FLOPSTAT_QUICK_BUILD)
  find_package(prometheus-cpp CONFIG QUIET)
endif()

# Hashes a launch's arguments several times as fast as std::hash.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
add_library(xxhash_headers INTERFACE)
target_include_directories(xxhash_headers SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR})

# Toolkits keep CUPTI beside their other files or under extras/.
set(cupti_roots ${CUDAToolkit_LIBRARY_DIR}/.. ${CUDAToolkit_BIN_DIR}/.. ${CUDAToolkit_BIN_DIR}/../extras/CUPTI)
find_path(CUPTI_INCLUDE_DIR cupti_range_profiler.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${cupti_roots} PATH_SUFFIXES include)
find_library(CUPTI_LIBRARY cupti HINTS ${cupti_roots} PATH_SUFFIXES lib64 lib)
if(NOT CUPTI_INCLUDE_DIR OR NOT CUPTI_LIBRARY)
  message(FATAL_ERROR "CUPTI from CUDA 12.6 Update 2 or later was not found. scripts/demo can fetch a toolkit.")
endif()
get_filename_component(CUPTI_LIBRARY_DIR ${CUPTI_LIBRARY} DIRECTORY)

# Headers alone: the injection library loads CUPTI and the driver when it runs.
add_library(cupti_headers INTERFACE)
target_include_directories(cupti_headers SYSTEM INTERFACE ${CUPTI_INCLUDE_DIR} ${CUDAToolkit_INCLUDE_DIRS})

# Some toolkits lack NVML's header. scripts/setup.sh then fetches it, and pip always does.
file(GLOB fetched_nvml ${PROJECT_SOURCE_DIR}/.tools/nvml/targets/*/include)
find_path(NVML_INCLUDE_DIR nvml.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${fetched_nvml} PATH_SUFFIXES nvidia/nvml_dev/include)
if(NOT NVML_INCLUDE_DIR)
  message(FATAL_ERROR "nvml.h was not found. Install cuda-nvml-dev, from NVIDIA's repository or conda-forge, or set "
                      "NVML_INCLUDE_DIR. scripts/demo fetches it if micromamba, mamba or conda is on the PATH.")
endif()
add_library(nvml_headers INTERFACE)
target_include_directories(nvml_headers SYSTEM INTERFACE ${NVML_INCLUDE_DIR})
