# Lets the compiler inline within the launch hook, though the code is position-independent.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

# add_folder(FOLDER [MAY_INCLUDE FOLDER...] [LIBRARIES TARGET...] SOURCES NAME...)
# Makes the target injection_NAME. Its build fails if the folder includes any other, except common/ and sass/.
function(add_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "MAY_INCLUDE;LIBRARIES;SOURCES")
  cmake_path(GET folder FILENAME name)
  list(TRANSFORM arg_SOURCES REPLACE "(.+)" "${folder}/\\1.cpp")
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.?pp)
  add_custom_command(OUTPUT ${name}.checked DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" "-DALLOWED=${folder};${arg_MAY_INCLUDE};common;flopstat;sass"
            -P ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake
    COMMAND ${CMAKE_COMMAND} -E touch ${name}.checked)
  add_library(injection_${name} STATIC ${arg_SOURCES} ${name}.checked)
  target_include_directories(injection_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  list(REMOVE_ITEM arg_MAY_INCLUDE counting)  # it has only headers
  list(TRANSFORM arg_MAY_INCLUDE REPLACE "^(.*/)?(.+)" "injection_\\2")
  target_link_libraries(injection_${name} PUBLIC flopstat_common flopstat_sass ${arg_MAY_INCLUDE} ${arg_LIBRARIES})
endfunction()

# Each folder comes after those that it may include.
add_folder(host
  LIBRARIES Threads::Threads ${CMAKE_DL_LIBS}
  SOURCES environment immediate_exit imports libraries loader_lock log manners self_contained thread_watch)
add_folder(cuda
  LIBRARIES cupti_headers
  SOURCES api launch_call profiler_host)
target_compile_definitions(injection_cuda PRIVATE FLOPSTAT_CUPTI_FOLDER="${CUPTI_LIBRARY_DIR}")
add_folder(model
  LIBRARIES xxhash_headers
  SOURCES call device_stats duration_bucket graph graph_layout grouping ignored_arguments launch_group launch_log
          launch_sums needs probing random_sample range_book range_clock replay_history replay_pattern size_needs
          stack_tallies steady_state step_finder steps timeline tracing_overhead)
add_folder(output MAY_INCLUDE host model
  SOURCES bucket_record source_export stats_export steps_export output)
add_folder(stacks MAY_INCLUDE host model
  SOURCES autograd function_names library_code module_names native_stack python_api python_stack stack_book
          stack_sampler)
add_folder(telemetry MAY_INCLUDE host
  SOURCES telemetry)
add_folder(state MAY_INCLUDE cuda host model
  SOURCES cubin_store device graph_table kernel_table launch_ranges measured_time memory_map node_reader open_ranges
          range_names rdma selection timers)
add_folder(timing MAY_INCLUDE cuda host model state
  SOURCES activity_correlator gpu_queue record_buffer records replay_sampler replay_timer shared_trace stretches
          tracer)
add_folder(counting/calls MAY_INCLUDE model
  SOURCES blas cublas cublas_lt cudnn cudnn_descriptor cudnn_graph cufft cusolver cusparse data_type
          open_call routine tensor)
add_folder(counting/counters MAY_INCLUDE counting cuda host model state timing
  SOURCES config_image counted_batches counter_gpu counter_source counting_run graph_sampler launch_policy
          node_sampler range_profiler replay_hazards replay_policy replay_trial sampler unroller)
add_folder(counting/probes MAY_INCLUDE counting cuda host model state timing
  SOURCES graph_prober kernel_copy node_switch probe_source prober sums_buffer)
add_folder(session
  MAY_INCLUDE counting counting/calls counting/counters counting/probes cuda host model output stacks state
              telemetry timing
  SOURCES all_contexts chores context decision_cache fast_path gate graphs on_demand session sharing)
add_folder(intercept MAY_INCLUDE counting/calls cuda host model session stacks state
  SOURCES event_hooks graph_hooks hook_table hooks library_calls memory_hooks nvtx_callbacks probe_hooks
          runtime_watch stand_ins torch_profiler)

add_library(flopstat_inject MODULE api/attachment.cpp api/entry.cpp api/on_demand.cpp api/own_exceptions.cpp
            api/totals.cpp)
target_link_libraries(flopstat_inject PRIVATE injection_intercept)
# It must load beside any libstdc++, show the program no symbol of its own, and outlive a dlclose.
target_link_options(flopstat_inject PRIVATE
  -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map
  LINKER:--undefined=InitializeInjectionNvtx2
  LINKER:--wrap=dl_iterate_phdr  # see api/own_exceptions.cpp
  LINKER:-soname,libflopstat_inject.so  # flopstat.h finds it by this
  LINKER:-z,nodelete
  LINKER:-z,defs)
set_target_properties(flopstat_inject PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
