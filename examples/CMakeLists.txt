# A project of its own: copy this folder anywhere. It takes an installed mlpfleet, or with
# -DMLPFLEET_GIT=URL fetches and builds one.
cmake_minimum_required(VERSION 4.4)
project(mlpfleet_examples LANGUAGES C CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(MLPFLEET_GIT)
  include(FetchContent)
  FetchContent_Declare(mlpfleet GIT_REPOSITORY ${MLPFLEET_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(mlpfleet)
else()
  find_package(mlpfleet 0.2 REQUIRED)
endif()

add_executable(example_c circle.c)
set_target_properties(example_c PROPERTIES C_STANDARD 23 C_EXTENSIONS OFF)
target_link_libraries(example_c PRIVATE mlpfleet::mlpfleet)

add_executable(example_cpp ensemble.cpp)
target_link_libraries(example_cpp PRIVATE mlpfleet::mlpfleet)

add_executable(example_actor_critic actor_critic.cpp)
target_link_libraries(example_actor_critic PRIVATE mlpfleet::mlpfleet)
