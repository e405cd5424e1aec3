# Lets the compiler inline within the launch hook, though the code is position-independent.
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

# The parts that include no CUDA header.
add_library(flopstat_policy STATIC
  code/arithmetic.cpp
  code/catalog.cpp
  code/control_flow.cpp
  code/cubin.cpp
  code/data_flow.cpp
  code/polling.cpp
  counting/calls/blas.cpp
  counting/calls/cublas.cpp
  counting/calls/cublas_lt.cpp
  counting/calls/cudnn.cpp
  counting/calls/cudnn_descriptor.cpp
  counting/calls/cudnn_graph.cpp
  counting/calls/cufft.cpp
  counting/calls/cusolver.cpp
  counting/calls/cusparse.cpp
  counting/calls/data_type.cpp
  counting/calls/open_call.cpp
  counting/calls/routine.cpp
  counting/calls/tensor.cpp
  guest/environment.cpp
  guest/immediate_exit.cpp
  guest/log.cpp
  guest/manners.cpp
  guest/measured_time.cpp
  guest/memory_map.cpp
  guest/output.cpp
  guest/rdma.cpp
  guest/selection.cpp
  guest/self_contained.cpp
  guest/thread_watch.cpp
  guest/timers.cpp
  host/imports.cpp
  model/call.cpp
  nvtx/launch_ranges.cpp
  nvtx/names.cpp
  nvtx/open_ranges.cpp
  policy/band.cpp
  policy/band_record.cpp
  policy/counting_run.cpp
  policy/graph.cpp
  policy/graph_layout.cpp
  policy/graph_sampler.cpp
  policy/kind.cpp
  policy/launch_policy.cpp
  policy/ledger.cpp
  policy/ledger_export.cpp
  policy/needs.cpp
  policy/node_sampler.cpp
  policy/noise.cpp
  policy/range_book.cpp
  policy/replay_policy.cpp
  policy/sampler.cpp
  policy/size_needs.cpp
  policy/timeline.cpp
  policy/tracing_overhead.cpp
  policy/windows.cpp)
target_include_directories(flopstat_policy PUBLIC .)
target_link_libraries(flopstat_policy PUBLIC flopstat_common Threads::Threads ${CMAKE_DL_LIBS})

add_library(flopstat_cupti STATIC
  cupti/api.cpp
  cupti/counter_config.cpp
  cupti/launch_call.cpp
  cupti/range_profiler.cpp
  cupti/record_buffer.cpp
  cupti/records.cpp
  cupti/tracer.cpp)
target_link_libraries(flopstat_cupti PUBLIC flopstat_policy cupti_headers)
target_compile_definitions(flopstat_cupti PRIVATE FLOPSTAT_CUPTI_FOLDER="${CUPTI_LIBRARY_DIR}")

add_library(flopstat_inject MODULE
  context.cpp
  device.cpp
  entry.cpp
  event_hooks.cpp
  graphs/graph_hooks.cpp
  graphs/graph_table.cpp
  graphs/node_reader.cpp
  graphs/unroller.cpp
  hook_table.cpp
  hooks.cpp
  intercept/library_calls.cpp
  intercept/stand_ins.cpp
  kernel_table.cpp
  memory_hooks.cpp
  nvtx/callbacks.cpp
  replay_hazards.cpp
  replay_trial.cpp
  runtime_watch.cpp
  session.cpp
  timekeeper.cpp
  totals.cpp
  vitals_watch.cpp)
target_link_libraries(flopstat_inject PRIVATE flopstat_cupti)
# It must load beside any libstdc++, show the program no symbol of its own, and outlive a dlclose.
target_link_options(flopstat_inject PRIVATE
  -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-soname,libflopstat_inject.so  # flopstat.h finds it by this
  LINKER:-z,nodelete
  LINKER:-z,defs)
set_target_properties(flopstat_inject PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
