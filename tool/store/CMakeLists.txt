find_package(nlohmann_json REQUIRED)
# SQLiteCpp's own files use a name that CMake has deprecated.
find_package(SQLite3 REQUIRED)
set_target_properties(SQLite::SQLite3 PROPERTIES DEPRECATION "")
find_package(SQLiteCpp REQUIRED)

mlpfleet_module(tool_store
  SOURCES comparison.cpp database.cpp folder_lock.cpp outputs.cpp recovery.cpp results.cpp database_copy.cpp store.cpp
          schema.cpp
  LIBRARIES sim_study SQLiteCpp)
target_link_libraries(tool_store PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(tool_store PRIVATE MLPFLEET_VERSION="${PROJECT_VERSION}")
# The JSON library is slow to optimise, and this file runs for milliseconds.
set_source_files_properties(comparison.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)
