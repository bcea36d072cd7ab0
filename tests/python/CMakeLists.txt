find_package(Python REQUIRED COMPONENTS Interpreter)

add_test(NAME Python.Pytest
         COMMAND ${Python_EXECUTABLE} -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
add_test(NAME Python.TheExampleRuns
         COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/examples/grid_search.py)

set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(DEFINED ENV{CONDA_PREFIX})
  # The NumPy that pip brings would load the system's older C++ library first.
  list(APPEND environment LD_LIBRARY_PATH=$ENV{CONDA_PREFIX}/lib)
endif()
if(MLPFLEET_BUILD_TOOL)
  list(APPEND environment MLPFLEET_TOOL=$<TARGET_FILE:mlpfleet_tool>)
endif()
set_tests_properties(Python.Pytest Python.TheExampleRuns PROPERTIES ENVIRONMENT "${environment}")
set_tests_properties(Python.TheExampleRuns PROPERTIES
                     PASS_REGULAR_EXPRESSION "width 64: accuracy (0\\.9[4-9]|1\\.0)")
