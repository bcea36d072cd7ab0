find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The package is laid out in this folder of the build tree, ready for PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/mlpfleet)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     mlpfleet/*.py mlpfleet/py.typed)
foreach(source IN LISTS sources)
  configure_file(${source} ${source} COPYONLY)
endforeach()

nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE
                    src/models.cpp src/module.cpp src/scenarios.cpp src/study.cpp
                    src/trainer.cpp src/training.cpp)
mlpfleet_target(_core)
set_target_properties(_core PROPERTIES UNITY_BUILD ${MLPFLEET_UNITY} LIBRARY_OUTPUT_DIRECTORY ${package})
# The bindings only pass pointers on, and optimising them would double their compile time.
target_compile_options(_core PRIVATE -O0)
target_link_libraries(_core PRIVATE mlpfleet::model_files tool_report)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_target_properties(nanobind-static PROPERTIES
  EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ${MLPFLEET_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(nanobind-static PRIVATE -O1)

nanobind_add_stub(mlpfleet_python MODULE _core DEPENDS _core
                  PYTHON_PATH ${package} OUTPUT ${package}/_core.pyi)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION mlpfleet COMPONENT python)
  install(FILES ${package}/_core.pyi DESTINATION mlpfleet COMPONENT python)
endif()
