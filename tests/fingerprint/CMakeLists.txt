# A project of its own that takes mlpfleet in as a folder, for builds under other flags.
cmake_minimum_required(VERSION 4.4)
project(fingerprint CXX)
set(root ${CMAKE_CURRENT_SOURCE_DIR}/../..)
add_subdirectory(${root} mlpfleet)

add_executable(fingerprint fingerprint.cpp ${root}/tests/helpers/problems.cpp)
target_include_directories(fingerprint PRIVATE ${root})
target_link_libraries(fingerprint PRIVATE mlpfleet::mlpfleet)
# Its own inputs must be the usual ones, whatever the flags that it is linked with.
target_compile_options(fingerprint PRIVATE -fno-fast-math -ffp-contract=off)
