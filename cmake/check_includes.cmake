# A script. It fails if any of FILES includes a header of ours from a folder that is not in ALLOWED.
cmake_minimum_required(VERSION 3.22)

foreach(file IN LISTS FILES)
  file(STRINGS "${file}" lines REGEX "^#include \".*/")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE "^#include \"(.*)/.*" "\\1" folder "${line}")
    if(NOT folder IN_LIST ALLOWED)
      message(SEND_ERROR "${file} may not include from ${folder}/: see injection/CMakeLists.txt")
    endif()
  endforeach()
endforeach()
