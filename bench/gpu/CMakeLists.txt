# A project of its own, so that it builds where there is nothing but CMake, a compiler and CUDA.
cmake_minimum_required(VERSION 3.25)
project(mlpfleet_gpu_probe LANGUAGES CXX)

set(root ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(MLPFLEET_CUDA ON)
set(MLPFLEET_BASELINES ON)
set(MLPFLEET_CUDA_CARDS present)
add_subdirectory(${root} mlpfleet)

add_executable(gpu_probe probe.cpp ../throughput/benchmark.cpp ../throughput/workloads.cpp
               ${root}/tests/helpers/problems.cpp)
target_include_directories(gpu_probe PRIVATE ${root})
target_link_libraries(gpu_probe PRIVATE mlpfleet)

# The project's own test build needs emulators that a GPU machine may lack.
find_package(GTest CONFIG QUIET)
if(TARGET GTest::gmock)
  find_package(CUDAToolkit REQUIRED)
  file(GLOB shared_tests CONFIGURE_DEPENDS ${root}/tests/helpers/*.cpp ${root}/tests/backends/contract/*.cpp)
  add_executable(card_tests EXCLUDE_FROM_ALL ${shared_tests} ${root}/tests/backends/cuda/gpu_test.cpp
                 ${root}/tests/backends/cuda/same_bits_test.cpp ${root}/tests/backends/cuda/real_card.cpp)
  target_include_directories(card_tests PRIVATE ${root})
  target_compile_options(card_tests PRIVATE -O0)
  set_target_properties(card_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(card_tests PRIVATE mlpfleet CUDA::cudart_static GTest::gmock GTest::gtest_main)
endif()
