add_library(flopstat_sass STATIC arithmetic.cpp catalog.cpp control_flow.cpp cubin.cpp data_flow.cpp polling.cpp)
set_target_properties(flopstat_sass PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(flopstat_sass PUBLIC flopstat_common)
