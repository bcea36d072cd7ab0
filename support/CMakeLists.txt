find_package(Threads REQUIRED GLOBAL)

set(core_sources parallel.cpp process.cpp resources.cpp)
target_sources(mlpfleet PRIVATE ${core_sources})
target_include_directories(mlpfleet PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(mlpfleet PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# The library exports none of this folder, so programs get a copy of their own.
set(program_sources file_lock.cpp interruption.cpp program.cpp)
add_library(mlpfleet_support STATIC EXCLUDE_FROM_ALL ${core_sources} ${program_sources} files.cpp)
mlpfleet_target(mlpfleet_support)
target_include_directories(mlpfleet_support PUBLIC include)
target_link_libraries(mlpfleet_support PUBLIC Threads::Threads)
set_target_properties(mlpfleet_support PROPERTIES UNITY_BUILD ${MLPFLEET_UNITY} UNITY_BUILD_MODE GROUP)
set_source_files_properties(${program_sources} PROPERTIES UNITY_GROUP programs)
