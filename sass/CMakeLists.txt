add_library(flopstat_sass STATIC
  architecture.cpp arithmetic.cpp call_tree.cpp catalog.cpp code_survey.cpp control_flow.cpp cubin.cpp cubin_extract.cpp
  data_flow.cpp elf_file.cpp flop_counts.cpp function_info.cpp line_table.cpp patcher.cpp polling.cpp probe_sites.cpp
  probed_kernel.cpp relocations.cpp source_mapping.cpp tensor_types.cpp variables.cpp)
set_target_properties(flopstat_sass PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(flopstat_sass PUBLIC flopstat_common)
