# One set of tests, linked once with an emulated card and once with the real backend.
add_library(gpu_tests OBJECT gpu_test.cpp same_bits_test.cpp)
mlpfleet_target(gpu_tests)
set_target_properties(gpu_tests PROPERTIES UNITY_BUILD ${MLPFLEET_UNITY})
target_compile_options(gpu_tests PRIVATE -O0)
target_link_libraries(gpu_tests PUBLIC test_helpers GTest::gmock)

if(MLPFLEET_HAS_CUDA)
  mlpfleet_test(card_tests SOURCES real_card.cpp
                LIBRARIES gpu_tests contract_tests CUDA::cudart_static)
  target_compile_definitions(card_tests PRIVATE $<TARGET_PROPERTY:mlpfleet,COMPILE_DEFINITIONS>)

  get_target_property(kernels mlpfleet MLPFLEET_CUDA_KERNELS)
  set(architectures 86 90)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 120)
  endif()
  foreach(architecture ${architectures})
    add_test(NAME MachineCode.HasNoSpillsAndNoDoublesOnSm${architecture}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_machine_code.sh ${architecture}
                     ${CMAKE_CUDA_COMPILER} -std=c++20 ${MLPFLEET_CUDA_FLAGS} -I${PROJECT_SOURCE_DIR}
                     -I${PROJECT_SOURCE_DIR}/kernels/include ${kernels})
  endforeach()
else()
  add_test(NAME Card.NeedsTheCudaToolkit COMMAND false)
  set_tests_properties(Card.NeedsTheCudaToolkit PROPERTIES SKIP_RETURN_CODE 1)
endif()

find_package(Boost CONFIG QUIET COMPONENTS context)
if(NOT Boost_FOUND)
  add_test(NAME EmulatedCard.NeedsBoostContext COMMAND false)
  set_tests_properties(EmulatedCard.NeedsBoostContext PROPERTIES SKIP_RETURN_CODE 1)
  return()
endif()

# These objects define all that the library's own CUDA objects and its registry do, so the linker
# takes none of those from the archive.
get_target_property(host_sources mlpfleet MLPFLEET_CUDA_HOST_SOURCES)
add_library(emulated_card OBJECT
  ${host_sources} ${PROJECT_SOURCE_DIR}/backends/cuda/cublas_products.cpp
  ${PROJECT_SOURCE_DIR}/backends/registry.cpp
  shim/cublas.cpp shim/runtime.cpp shim/kernels.cpp shim/threads.cpp)
mlpfleet_target(emulated_card)
target_include_directories(emulated_card BEFORE PUBLIC shim/include)
target_compile_definitions(emulated_card PRIVATE MLPFLEET_HAS_CUDA MLPFLEET_HAS_CUBLAS)
target_link_libraries(emulated_card PUBLIC mlpfleet Boost::context)
set_target_properties(emulated_card PROPERTIES UNITY_BUILD ${MLPFLEET_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(emulated_card PRIVATE -O0)
set_source_files_properties(shim/kernels.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O1;-fno-strict-aliasing")
set_source_files_properties(shim/threads.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O2;-fno-sanitize=all")

mlpfleet_test(emulated_card_tests SOURCES emulated_card_test.cpp
              LIBRARIES emulated_card gpu_tests contract_tests)
string(COMPARE NOTEQUAL "${MLPFLEET_SANITIZE}" "" is_sanitized)
target_compile_definitions(emulated_card_tests PRIVATE
                           MLPFLEET_IS_SANITIZED=${is_sanitized})
