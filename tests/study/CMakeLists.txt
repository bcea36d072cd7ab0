mlpfleet_test(study_test
  SOURCES cluster_test.cpp design_test.cpp runner_test.cpp store_test.cpp
  LIBRARIES sim_cluster test_support)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
get_target_property(cluster_definitions sim_cluster COMPILE_DEFINITIONS)
if("MLPFLEET_HAS_MPI=1" IN_LIST cluster_definitions)
  set(mpirun ${MPIEXEC_EXECUTABLE})
endif()
foreach(suite Usage Signals Faults Readers Shards Mpi)
  add_test(NAME StudyCommand.${suite}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py -v ${suite})
  set_tests_properties(StudyCommand.${suite} PROPERTIES
    ENVIRONMENT "MLPFLEET=$<TARGET_FILE:mlpfleet_tool>;MPIRUN=${mpirun}"
    SKIP_REGULAR_EXPRESSION "built without MPI'")
endforeach()
