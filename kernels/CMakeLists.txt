target_include_directories(mlpfleet PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# mlpfleet_instruction_set(NAME [flag...]) compiles the CPU kernels for one lane type. The flags go
# on that file alone. The library is always optimised, so no inline function is left for the linker
# to share with code that must run on any CPU.
function(mlpfleet_instruction_set name)
  target_sources(mlpfleet PRIVATE cpu/${name}.cpp)
  set_source_files_properties(cpu/${name}.cpp TARGET_DIRECTORY mlpfleet
                              PROPERTIES COMPILE_OPTIONS "${ARGN}")
endfunction()

mlpfleet_instruction_set(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  mlpfleet_instruction_set(avx2 -mavx2 -mfma)
  # GCC 12 mistakes the undefined vectors in its own AVX-512 header for uninitialised ones.
  mlpfleet_instruction_set(avx512 -mavx512f -mfma -Wno-uninitialized
                           $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  mlpfleet_instruction_set(neon)
endif()
