# The command is most of the build, and takes no part in what is measured.
foreach(target flopstat_profiler flopstat)
  target_compile_options(${target} PRIVATE -O0)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <chrono> <cmath> <filesystem> <functional> <map> <optional> <set> <span> <vector> <fmt/format.h>
    ${PROJECT_SOURCE_DIR}/profiler/analysis/report.hpp)
endforeach()
