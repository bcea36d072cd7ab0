find_package(SQLiteCpp REQUIRED)

mlpfleet_sim_library(store
  SOURCES database.cpp folder_lock.cpp outputs.cpp results.cpp snapshot.cpp store.cpp tables.cpp
  LIBRARIES sim_design sim_statistics sim_table SQLiteCpp)
target_compile_definitions(sim_store PRIVATE MLPFLEET_VERSION="${PROJECT_VERSION}")
