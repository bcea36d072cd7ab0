target_include_directories(mlpfleet PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
set(core_sources checks.cpp jobs.cpp settings.cpp shape.cpp trainer.cpp
                 cpu/cpu_backend.cpp cpu/cpu_network.cpp cpu/processor.cpp
                 host/host_backend.cpp host/thread_team.cpp)
# The registry stays apart, so that the tests can link another in its place.
target_sources(mlpfleet PRIVATE ${core_sources} registry.cpp)
set_source_files_properties(${core_sources} TARGET_DIRECTORY mlpfleet PROPERTIES UNITY_GROUP backends)

if(MLPFLEET_BASELINES)
  find_path(MLPFLEET_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas)
endif()
if(MLPFLEET_BASELINES AND MLPFLEET_OPENBLAS_INCLUDE_DIR)
  set(blas_sources openblas/blas_backend.cpp openblas/library.cpp openblas/openblas_backend.cpp)
  target_sources(mlpfleet PRIVATE ${blas_sources} openblas/blas_network.cpp)
  set_source_files_properties(${blas_sources} TARGET_DIRECTORY mlpfleet PROPERTIES UNITY_GROUP openblas)
  target_include_directories(mlpfleet SYSTEM PRIVATE ${MLPFLEET_OPENBLAS_INCLUDE_DIR})
  target_compile_definitions(mlpfleet PRIVATE MLPFLEET_HAS_OPENBLAS)
  set_source_files_properties(openblas/blas_network.cpp TARGET_DIRECTORY mlpfleet
                              PROPERTIES COMPILE_OPTIONS "-O3;-fopenmp-simd;-fno-trapping-math")
  message(STATUS "mlpfleet: OpenBLAS found")
else()
  message(STATUS "mlpfleet: building without the openblas baseline")
endif()

add_subdirectory(cuda)
