add_executable(cupti_tests chip_tables_test.cpp)
target_link_libraries(cupti_tests PRIVATE injection_counters GTest::gtest_main)
target_compile_definitions(cupti_tests PRIVATE TOOLKITS_CUPTI="${CUPTI_LIBRARY}")
