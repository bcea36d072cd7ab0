find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# mlpfleet_sim_library(NAME SOURCES file... [LIBRARIES target...]) adds the static library sim_NAME,
# compiled as one unit; so give file-local helpers distinct names within a folder.
function(mlpfleet_sim_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(sim_${name} STATIC ${arg_SOURCES})
  mlpfleet_target(sim_${name})
  set_target_properties(sim_${name} PROPERTIES UNITY_BUILD ${MLPFLEET_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(sim_${name} PUBLIC mlpfleet fmt::fmt Threads::Threads ${arg_LIBRARIES})
endfunction()

add_subdirectory(table)
add_subdirectory(formula)
add_subdirectory(scenario)
add_subdirectory(statistics)
add_subdirectory(design)
add_subdirectory(store)
add_subdirectory(study)
add_subdirectory(cluster)
add_subdirectory(report)
add_subdirectory(search)
add_subdirectory(bench)

add_subdirectory(cli)
