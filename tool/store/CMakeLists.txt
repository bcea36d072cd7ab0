find_package(SQLiteCpp REQUIRED)

mlpfleet_module(tool_store
  SOURCES database.cpp folder_lock.cpp outputs.cpp recovery.cpp results.cpp database_copy.cpp store.cpp
          schema.cpp
  LIBRARIES sim_study SQLiteCpp)
target_compile_definitions(tool_store PRIVATE MLPFLEET_VERSION="${PROJECT_VERSION}")
