# All but the commands, so that the unit tests can link it.
add_library(flopstat_profiler STATIC
  analysis/advice.cpp
  analysis/figures.cpp
  analysis/given_flops.cpp
  analysis/gpu_use.cpp
  analysis/hints.cpp
  analysis/history.cpp
  analysis/job.cpp
  analysis/job_time.cpp
  analysis/json_line.cpp
  analysis/judge.cpp
  analysis/kernel_names.cpp
  analysis/processes.cpp
  analysis/profile_reader.cpp
  analysis/ranks.cpp
  analysis/report_builder.cpp
  analysis/run_figures.cpp
  analysis/shared_gpus.cpp
  analysis/verdict.cpp
  analysis/work_figures.cpp
  exact/join.cpp
  exact/matching.cpp
  exact/planning.cpp
  exact/transfer.cpp
  peaks/cases.cpp
  peaks/ceilings.cpp
  peaks/compute_cases.cpp
  peaks/data_cases.cpp
  peaks/datasheets.cpp
  peaks/gpu_monitor.cpp
  peaks/measurement.cpp
  peaks/peak_cache.cpp
  peaks/peak_source.cpp
  peaks/peaks.cpp
  peaks/peaks_file.cpp
  peaks/suite.cpp
  reporters/json.cpp
  reporters/json_run.cpp
  reporters/peaks_text.cpp
  reporters/headline.cpp
  reporters/remarks.cpp
  reporters/table.cpp
  reporters/text.cpp
  reporters/text_details.cpp
  reporters/text_kernels.cpp
  reporters/text_ranks.cpp
  reporters/validation.cpp
  reporters/words.cpp
  validation/check.cpp
  validation/diagnosis.cpp
  validation/references.cpp)
target_include_directories(flopstat_profiler PUBLIC .)
target_include_directories(flopstat_profiler SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIRS})
target_link_libraries(flopstat_profiler PUBLIC flopstat_common flopstat_kernels fmt::fmt-header-only Threads::Threads
                      ${CMAKE_DL_LIBS})

add_executable(flopstat
  commands/case_options.cpp
  commands/child_process.cpp
  commands/counting_runs.cpp
  commands/cuda_watch.cpp
  commands/doctor.cpp
  commands/job_end.cpp
  commands/open_mpi.cpp
  commands/options.cpp
  commands/peak.cpp
  commands/reference_program.cpp
  commands/report.cpp
  commands/run.cpp
  commands/validate.cpp
  main.cpp)
target_link_libraries(flopstat PRIVATE flopstat_profiler Boost::program_options)
target_link_options(flopstat PRIVATE -static-libstdc++ -static-libgcc)
