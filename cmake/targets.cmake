# Each folder compiles as one unit, which halves the time, unless -DCMAKE_UNITY_BUILD=OFF.
if(DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD)
  set(MLPFLEET_UNITY OFF)
else()
  set(MLPFLEET_UNITY ON)
endif()

# The settings of every target of ours. All but the language level are private, so none reaches a
# project that links mlpfleet.
function(mlpfleet_target target)
  # nvcc stops at C++20, so the kernels and the installed headers do too.
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(${target} PROPERTIES
    CXX_STANDARD 23
    CXX_STANDARD_REQUIRED ON
    CUDA_STANDARD 20
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON
    COMPILE_WARNING_AS_ERROR ${MLPFLEET_WARNINGS_AS_ERRORS})

  # These follow a parent project's flags, and so undo them. Fast math would change the bits and
  # remove the checks for NaN, and so would a multiply-add that is fused at the compiler's whim.
  set(exact_math -fno-fast-math -fno-unsafe-math-optimizations)
  set(options ${exact_math} -ffp-contract=off -fno-math-errno
      $<$<CXX_COMPILER_ID:GNU>:-fno-single-precision-constant>
      $<$<CXX_COMPILER_ID:Clang>:-fno-trapping-math>
      -Werror=switch -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
  if(MLPFLEET_SANITIZE)
    list(APPEND options -fsanitize=${MLPFLEET_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PRIVATE -fsanitize=${MLPFLEET_SANITIZE})
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${options}>")
  # Linking with fast math, or with -Ofast as the last level, flushes denormals in the whole process.
  target_link_options(${target} PRIVATE "$<HOST_LINK:${exact_math};-O2>")
endfunction()

# mlpfleet_module(NAME SOURCES file... [LIBRARIES target...]) adds a static library of the programs'
# own. It compiles as one unit, so give file-local helpers distinct names within a folder.
function(mlpfleet_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(${name} STATIC ${arg_SOURCES})
  mlpfleet_target(${name})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ${MLPFLEET_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${name} PUBLIC mlpfleet mlpfleet_support fmt::fmt ${arg_LIBRARIES})
endfunction()
