add_executable(cupti_tests chip_tables_test.cpp)
target_link_libraries(cupti_tests PRIVATE injection_counters GTest::gtest_main)
target_compile_definitions(cupti_tests PRIVATE TOOLKITS_CUPTI="${CUPTI_LIBRARY}")

# test_releases.py compiles it with each release's headers. This gives the linter its options.
add_library(block_sizes OBJECT EXCLUDE_FROM_ALL block_sizes.cpp)
target_link_libraries(block_sizes PRIVATE injection_cuda)
