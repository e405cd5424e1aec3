# Only the static libstdc++ has the entry to its demangler that symbols.cpp needs, and not all programs link that.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
                OUTPUT_VARIABLE static_libstdcxx OUTPUT_STRIP_TRAILING_WHITESPACE)
add_custom_command(OUTPUT cp-demangle.o COMMAND ${CMAKE_AR} x ${static_libstdcxx} cp-demangle.o)

add_library(flopstat_common STATIC
  cp-demangle.o
  chip_fit.cpp
  chips.cpp
  counters.cpp
  estimate/bucket_estimate.cpp
  estimate/call_estimate.cpp
  estimate/estimate.cpp
  estimate/graph_estimate.cpp
  estimate/probe_estimate.cpp
  estimate/range_estimate.cpp
  estimate/size_estimate.cpp
  exact_plan.cpp
  field_reader.cpp
  folder_claim.cpp
  gpu_monitor.cpp
  json.cpp
  json_parser.cpp
  kernel_roles.cpp
  launcher.cpp
  lines.cpp
  output_choice.cpp
  pipe_meter.cpp
  probe_check.cpp
  profile.cpp
  profile_folder.cpp
  profile_writer.cpp
  roster.cpp
  secrets/names.cpp
  secrets/secrets.cpp
  secrets/shapes.cpp
  series.cpp
  settings.cpp
  size_sample.cpp
  source_text.cpp
  steps.cpp
  symbols.cpp
  counter_sums.cpp
  typed_text.cpp)
target_include_directories(flopstat_common PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(flopstat_common PUBLIC rapidjson_headers ${CMAKE_DL_LIBS} PRIVATE nvml_headers xxhash_headers)
