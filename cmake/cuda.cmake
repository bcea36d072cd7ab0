# Finds the CUDA toolkit and chooses the architectures. Sets MLPFLEET_HAS_CUDA.
set(MLPFLEET_CUDA_CARDS common CACHE STRING
    "Code for the cards that are 'common' or 'present', or 'quick' to compile; see docs/cuda.md")
set(MLPFLEET_HAS_CUDA OFF)
if(NOT MLPFLEET_CUDA)
  message(STATUS "mlpfleet: building without CUDA, as MLPFLEET_CUDA is off")
  return()
endif()

find_package(CUDAToolkit 12.0 QUIET)
if(CUDAToolkit_FOUND AND NOT CMAKE_CUDA_COMPILER)
  # The toolkit is often not on the PATH, and nvcc refuses host compilers newer than it knows.
  include(CheckLanguage)
  if(NOT DEFINED ENV{CUDACXX})
    set(ENV{CUDACXX} ${CUDAToolkit_NVCC_EXECUTABLE})
  endif()
  check_language(CUDA)
endif()
if(NOT CUDAToolkit_FOUND OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "mlpfleet: building without CUDA, as no working toolkit 12.0 or later was found")
  return()
endif()

# Sets CMAKE_CUDA_ARCHITECTURES as MLPFLEET_CUDA_CARDS asks.
function(mlpfleet_choose_architectures)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  list(FILTER known EXCLUDE REGEX "${too_old}")
  string(REGEX MATCHALL "[0-9]+" present "${CMAKE_CUDA_ARCHITECTURES_NATIVE}")
  # Beside a scheduler this is a login node, whose cards say nothing of those that jobs get.
  find_program(MLPFLEET_SCHEDULER NAMES sbatch qsub bsub)

  set(chosen "")
  if(NOT MLPFLEET_CUDA_CARDS STREQUAL common AND NOT MLPFLEET_SCHEDULER)
    set(chosen ${present})
  endif()
  list(JOIN known "|" is_known)
  list(FILTER chosen INCLUDE REGEX "^(${is_known})$")
  if(NOT chosen AND MLPFLEET_CUDA_CARDS STREQUAL quick)
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual PARENT_SCOPE)
    return()
  elseif(NOT chosen)
    set(chosen 70 75 80 86 89 90 120)
    list(FILTER chosen INCLUDE REGEX "^(${is_known})$")
  endif()
  # The driver compiles PTX for any later card. That of 90 serves those between it and 120.
  list(REMOVE_DUPLICATES chosen)
  list(SORT chosen COMPARE NATURAL)
  list(TRANSFORM chosen APPEND -real)
  list(TRANSFORM chosen REPLACE "^90-real" 90)
  list(TRANSFORM chosen REPLACE "-real" "" AT -1)
  set(CMAKE_CUDA_ARCHITECTURES ${chosen} PARENT_SCOPE)
endfunction()

# The kernels need compute capability 7.0. Toolkit 12 still knows older cards.
set(too_old "^[1-6][0-9]($|-)")
if(CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
  enable_language(CUDA)
  if(CMAKE_CUDA_ARCHITECTURES STREQUAL native)
    set(CMAKE_CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
  endif()
  list(FILTER CMAKE_CUDA_ARCHITECTURES INCLUDE REGEX "^[0-9]")
  list(FILTER CMAKE_CUDA_ARCHITECTURES EXCLUDE REGEX "${too_old}")
else()
  enable_language(CUDA)
  unset(CMAKE_CUDA_ARCHITECTURES CACHE)  # CMake's default would pass for the user's choice next time.
endif()
if(NOT CMAKE_CUDA_ARCHITECTURES)
  mlpfleet_choose_architectures()
endif()
set(MLPFLEET_HAS_CUDA ON)
message(STATUS "mlpfleet: CUDA ${CUDAToolkit_VERSION} found; building for ${CMAKE_CUDA_ARCHITECTURES}")

# The bits must be the CPU's: no fused multiply-add but those written, IEEE division and root, and
# denormals flushed.
set(MLPFLEET_CUDA_FLAGS --fmad=false --ftz=true --prec-div=true --prec-sqrt=true)
