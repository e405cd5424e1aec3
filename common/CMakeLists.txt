add_library(flopstat_common STATIC
  chips.cpp
  counters.cpp
  exact_plan.cpp
  launcher.cpp
  output_choice.cpp
  profile.cpp
  profile_folder.cpp
  roster.cpp
  series.cpp
  settings.cpp
  symbols.cpp
  tally.cpp)
target_include_directories(flopstat_common PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(flopstat_common PUBLIC nlohmann_json::nlohmann_json)
