# Neither the command nor what it shares takes part in a launch.
foreach(target flopstat_common flopstat_profiler flopstat)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

# Headers are most of the work. Files that are compiled together must not define the same local name, as those
# of the math libraries do.
foreach(folder injection profiler)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  list(REMOVE_ITEM targets injection_calls)
  set_target_properties(${targets} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
  set_property(TARGET ${targets} APPEND PROPERTY COMPILE_OPTIONS -Wno-shadow)
endforeach()
