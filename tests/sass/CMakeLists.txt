# The tests of the decoder and the patcher. tests/integration/test_patcher.py has those that need nvdisasm.
function(add_cubin source name)
  set(cubin ${CMAKE_CURRENT_BINARY_DIR}/${name}.cubin)
  set(path ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${source}.cu)
  add_custom_command(OUTPUT ${cubin} DEPENDS ${path} corpus/pieces.cuh
    COMMAND ${CMAKE_CUDA_COMPILER} ${host_compiler} -cubin ${ARGN} -o ${cubin} ${path})
  set(corpus ${corpus} ${cubin} PARENT_SCOPE)
endfunction()

foreach(source arithmetic control crowded pointers warp_products warpgroup_products)
  add_cubin(${source} ${source} -arch=sm_90a)
endforeach()
add_cubin(control control.lineinfo -arch=sm_90 -lineinfo)
add_cubin(pointers unlinked -arch=sm_90 -rdc=true)
foreach(architecture ${sample_architectures})
  if(NOT architecture STREQUAL 90a)
    add_cubin(pointers foreign.${architecture} -arch=sm_${architecture})
  endif()
endforeach()
add_custom_target(sass_corpus DEPENDS ${corpus})

add_executable(probe_cubin probe_cubin.cpp)
target_link_libraries(probe_cubin PRIVATE flopstat_sass)
add_dependencies(probe_cubin sass_corpus)

add_executable(sass_tests damage_test.cpp patcher_test.cpp probe_sites_test.cpp probed_kernel_test.cpp)
target_link_libraries(sass_tests PRIVATE flopstat_sass GTest::gtest_main rapidcheck)
target_compile_definitions(sass_tests PRIVATE CORPUS="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(sass_tests sass_corpus)
add_test(NAME sass_tests COMMAND sass_tests)

# scripts/fuzz links it, with clang. Here it is only kept compiling.
add_library(cubin_fuzz_target OBJECT ../fuzz/read_cubin.cpp)
target_link_libraries(cubin_fuzz_target PRIVATE flopstat_sass)
