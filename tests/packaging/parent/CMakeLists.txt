# A project that takes mlpfleet in as a folder, under flags that would change its arithmetic.
cmake_minimum_required(VERSION 3.25)
project(parent CXX)
set(CMAKE_UNITY_BUILD OFF)
string(APPEND CMAKE_CXX_FLAGS " -ffast-math -march=native")
set(root ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
add_subdirectory(${root} mlpfleet)

add_executable(fingerprint ${root}/tests/backends/fingerprint.cpp ${root}/tests/helpers/problems.cpp)
target_include_directories(fingerprint PRIVATE ${root})
target_link_libraries(fingerprint PRIVATE mlpfleet::mlpfleet)
# Its own inputs must be the usual ones. It is still linked with fast math.
target_compile_options(fingerprint PRIVATE -fno-fast-math -ffp-contract=off)
