add_subdirectory(store)
add_subdirectory(report)
# The Python module needs no more than those.
if(MLPFLEET_BUILD_TOOL)
  add_subdirectory(cluster)
  add_subdirectory(search)
  add_subdirectory(commands)
endif()
