# A program of its own, with copies of the shared libraries beside it, so that an installation can be moved.
add_executable(flopstat_export main.cpp metrics.cpp ../commands/output.cpp)
set_target_properties(flopstat_export PROPERTIES
  OUTPUT_NAME flopstat-export RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/flopstat INSTALL_RPATH $ORIGIN)
target_link_libraries(flopstat_export PRIVATE flopstat_profiler prometheus-cpp::pull)
# The old kind of run path also serves the libraries' own dependencies.
target_link_options(flopstat_export PRIVATE LINKER:--disable-new-dtags)
# The system's libstdc++ may be too old for our code. It serves those libraries, which must not see this copy.
target_link_options(flopstat_export PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
add_dependencies(flopstat flopstat_export)

install(TARGETS flopstat_export
  RUNTIME_DEPENDENCIES PRE_INCLUDE_REGEXES "^lib(prometheus-cpp|civetweb)" PRE_EXCLUDE_REGEXES .
  RUNTIME DESTINATION lib/flopstat LIBRARY DESTINATION lib/flopstat)
# Their licences go with the copies. This is where Debian and Ubuntu keep them.
file(GLOB notices /usr/share/doc/libprometheus-cpp-core*/copyright /usr/share/doc/libcivetweb1/copyright)
foreach(notice ${notices})
  string(REGEX REPLACE ".*/(.*)/copyright" "\\1.copyright" name ${notice})
  file(REAL_PATH ${notice} notice)
  install(FILES ${notice} DESTINATION lib/flopstat RENAME ${name})
endforeach()
