add_subdirectory(contract)
add_subdirectory(cuda)

# One program serves the three lowest layers, as GoogleTest is slow to compile.
mlpfleet_test(core_tests
  SOURCES subjects.cpp allocation_test.cpp host_test.cpp
          ../kernels/elementary_test.cpp ../kernels/training_loop_test.cpp
          ../support/files_test.cpp ../support/resources_test.cpp
  LIBRARIES contract_tests mlpfleet_support test_helpers)

if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" OR MLPFLEET_SANITIZE)
  return()
endif()

# A CPU that has AVX-512 tests the real kernels.
file(STRINGS /proc/cpuinfo has_avx512 REGEX " avx512f " LIMIT_COUNT 1)
if(NOT has_avx512)
  find_path(MLPFLEET_SIMDE_INCLUDE_DIR simde/x86/avx512.h REQUIRED)
  add_library(emulated_avx512 OBJECT emulated_avx512.cpp)
  mlpfleet_target(emulated_avx512)
  target_compile_options(emulated_avx512 PRIVATE -O1 -mavx2 -mfma -Wno-psabi)
  target_link_libraries(emulated_avx512 PRIVATE mlpfleet)
  target_link_libraries(core_tests PRIVATE emulated_avx512)
  target_compile_definitions(core_tests PRIVATE MLPFLEET_EMULATE_AVX512)
endif()

# A machine that has the wide instructions never shows one leaking into the portable path.
find_program(MLPFLEET_QEMU_X86_64 qemu-x86_64)
if(MLPFLEET_QEMU_X86_64)
  add_test(NAME Portable.RunsOnACpuWithoutAvx
           COMMAND ${MLPFLEET_QEMU_X86_64} -cpu Nehalem $<TARGET_FILE:core_tests>
                   --gtest_filter=Registry.*:*MatchesF*/portable:*EverySetting*/portable)
else()
  add_test(NAME Portable.NeedsQemu COMMAND false)
  set_tests_properties(Portable.NeedsQemu PROPERTIES SKIP_RETURN_CODE 1)
endif()
add_test(NAME Portable.SharesNoCodeWithWideInstructionSets
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_symbols.sh $<TARGET_OBJECTS:mlpfleet>
         COMMAND_EXPAND_LISTS)

add_executable(fingerprint ../fingerprint/fingerprint.cpp)
mlpfleet_target(fingerprint)
target_compile_options(fingerprint PRIVATE -O0)
target_link_libraries(fingerprint PRIVATE test_helpers)
add_test(NAME Neon.GivesThePortableBits
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_neon.sh $<TARGET_FILE:fingerprint> aarch64)
set_tests_properties(Neon.GivesThePortableBits PROPERTIES SKIP_RETURN_CODE 77 COST 100)
