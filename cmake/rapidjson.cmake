# RapidJSON reads a profile four times as fast as nlohmann/json can check one. Its last release, 1.1.0, has two
# faults that are mended only upstream, so we build with a mended copy.
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/document.h REQUIRED)
set(mended ${PROJECT_BINARY_DIR}/mended)
file(GLOB_RECURSE headers RELATIVE ${RAPIDJSON_INCLUDE_DIR} ${RAPIDJSON_INCLUDE_DIR}/rapidjson/*.h)
foreach(header ${headers})
  file(READ ${RAPIDJSON_INCLUDE_DIR}/${header} code)
  # GCC 14 and Clang 19 refuse this unused operator.
  string(REPLACE "{ s = rhs.s; length = rhs.length; }" "= delete;" code "${code}")
  # This adds to a null pointer, which ends a fuzzer's run.
  string(REPLACE "stackTop_ + sizeof(T) * count > stackEnd_" "sizeof(T) * count > size_t(stackEnd_ - stackTop_)"
         code "${code}")
  # clang-tidy's analyser cannot follow its packed pointers, and reports even in system headers.
  file(CONFIGURE OUTPUT ${mended}/${header} CONTENT "// NOLINTBEGIN\n@code@\n// NOLINTEND\n" @ONLY)
endforeach()
add_library(rapidjson_headers INTERFACE)
target_include_directories(rapidjson_headers SYSTEM INTERFACE ${mended})
