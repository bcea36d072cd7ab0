# The tests compile these sources a second time, for their emulated card.
set(sources card.cpp crossover.cpp cuda_backend.cpp device_network.cpp dispatcher.cpp
            fleet_queue.cpp group.cpp lockstep.cpp operations.cpp products.cpp self_test.cpp tuning.cpp)
list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(kernels elementwise.cu fleet.cu products.cu)
list(TRANSFORM kernels PREPEND ${PROJECT_SOURCE_DIR}/kernels/cuda/)
set_target_properties(mlpfleet PROPERTIES MLPFLEET_CUDA_HOST_SOURCES "${sources}"
                                          MLPFLEET_CUDA_KERNELS "${kernels}")
if(NOT MLPFLEET_HAS_CUDA)
  return()
endif()

target_compile_definitions(mlpfleet PRIVATE MLPFLEET_HAS_CUDA)
if(MLPFLEET_BASELINES AND EXISTS ${CUDAToolkit_TARGET_DIR}/include/cublas_v2.h)
  list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/cublas_library.cpp
                      ${CMAKE_CURRENT_SOURCE_DIR}/cublas_products.cpp)
  target_compile_definitions(mlpfleet PRIVATE
    MLPFLEET_HAS_CUBLAS MLPFLEET_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
else()
  message(STATUS "mlpfleet: building without the cublas baseline")
endif()

# The host code is one unit, as most of a small file's cost is the runtime's header.
target_sources(mlpfleet PRIVATE ${sources} ${kernels})
set_source_files_properties(${sources} TARGET_DIRECTORY mlpfleet PROPERTIES UNITY_GROUP cuda)
set_target_properties(mlpfleet PROPERTIES
  UNITY_BUILD ${MLPFLEET_UNITY} UNITY_BUILD_MODE GROUP CUDA_VISIBILITY_PRESET hidden CUDA_RUNTIME_LIBRARY None)
target_compile_options(mlpfleet PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${MLPFLEET_CUDA_FLAGS}>")

# The static runtime looks for the driver only when it is first used.
target_link_libraries(mlpfleet PRIVATE CUDA::cudart_static)
