option(MLPFLEET_MPI "Spread studies over MPI ranks, if MPI is found" ON)

mlpfleet_module(tool_cluster
  SOURCES coordinator.cpp merge.cpp mpi_link.cpp worker.cpp
  LIBRARIES tool_store)
target_compile_definitions(tool_cluster PRIVATE MLPFLEET_VERSION="${PROJECT_VERSION}")

if(MLPFLEET_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX GLOBAL)
endif()
if(MPI_FOUND)
  message(STATUS "MPI: found, so a study can run under mpirun or srun")
  target_link_libraries(tool_cluster PRIVATE MPI::MPI_CXX)
  target_compile_definitions(tool_cluster PRIVATE MLPFLEET_HAS_MPI=1)
else()
  message(STATUS "MPI: not used; --shard splits a study without it")
endif()
