find_package(Threads REQUIRED GLOBAL)

set(core_sources parallel.cpp process.cpp resources.cpp)
target_sources(mlpfleet PRIVATE ${core_sources})
target_include_directories(mlpfleet PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(mlpfleet PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# The library exports none of this folder, so programs get a copy of their own.
add_library(mlpfleet_support STATIC EXCLUDE_FROM_ALL
            ${core_sources} file_lock.cpp files.cpp interruption.cpp program.cpp)
mlpfleet_target(mlpfleet_support)
target_include_directories(mlpfleet_support PUBLIC include)
target_link_libraries(mlpfleet_support PUBLIC Threads::Threads)
set_target_properties(mlpfleet_support PROPERTIES UNITY_BUILD OFF)
