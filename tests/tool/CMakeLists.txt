mlpfleet_test(tool_test
  SOURCES cluster_test.cpp report_test.cpp run_risks_test.cpp search_test.cpp store_test.cpp
          study_test.cpp
  LIBRARIES tool_cluster tool_search test_helpers)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
get_target_property(cluster_definitions tool_cluster COMPILE_DEFINITIONS)
if("MLPFLEET_HAS_MPI=1" IN_LIST cluster_definitions)
  set(mpirun ${MPIEXEC_EXECUTABLE})
endif()
foreach(suite Usage Signals Faults Readers Shards Mpi)
  add_test(NAME StudyCommand.${suite}
           COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/study_command_test.py -v ${suite})
  set_tests_properties(StudyCommand.${suite} PROPERTIES
    ENVIRONMENT "MLPFLEET=$<TARGET_FILE:mlpfleet_tool>;MPIRUN=${mpirun}"
    SKIP_REGULAR_EXPRESSION "built without MPI'")
endforeach()

add_test(NAME AnalysisCommands
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/analysis_commands_test.py -v)
set_tests_properties(AnalysisCommands PROPERTIES ENVIRONMENT "MLPFLEET=$<TARGET_FILE:mlpfleet_tool>")
