target_include_directories(mlpfleet PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)

# mlpfleet_instruction_set(NAME TABLE NEEDS PROCESSORS [feature...]) registers cpu/NAME.cpp, which
# defines the kernel table TABLE, on processors that match PROCESSORS. That file alone is compiled
# with -mFEATURE, and it is used only on a CPU with each feature. The library is always optimised, so
# no inline function is left for the linker to share with code that must run on any CPU.
macro(mlpfleet_instruction_set name table needs processors)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "${processors}")
    target_sources(mlpfleet PRIVATE cpu/${name}.cpp)
    if(MLPFLEET_SANITIZE MATCHES address)
      # On the unrolled tiles these checks triple the compile time. ASan still checks the bounds.
      set_property(SOURCE cpu/${name}.cpp TARGET_DIRECTORY mlpfleet APPEND PROPERTY COMPILE_OPTIONS
                   -fno-sanitize-address-use-after-scope -fno-sanitize=null,alignment,pointer-overflow,object-size)
    endif()
    set(supported true)
    foreach(feature ${ARGN})
      set_property(SOURCE cpu/${name}.cpp TARGET_DIRECTORY mlpfleet APPEND PROPERTY COMPILE_OPTIONS -m${feature})
      string(APPEND supported " && __builtin_cpu_supports(\"${feature}\")")
    endforeach()
    string(APPEND declarations "extern const KernelTable ${table};\n")
    string(APPEND rows "      {\"${name}\", \"${needs}\", &${table}, ${supported}},\n")
  else()
    string(APPEND rows "      {\"${name}\", \"${needs}\", nullptr, false},\n")
  endif()
endmacro()
set(declarations "")
set(rows "")

# Slowest first.
mlpfleet_instruction_set(portable kPortableKernels "any CPU" ".*")
mlpfleet_instruction_set(neon kNeonKernels "AArch64" "aarch64|arm64")
mlpfleet_instruction_set(avx2 kAvx2Kernels "x86-64 with AVX2 and FMA" "x86_64|AMD64" avx2 fma)
mlpfleet_instruction_set(avx512 kAvx512Kernels "x86-64 with AVX-512F" "x86_64|AMD64" avx2 fma avx512f)

configure_file(cpu/instruction_sets.cpp.in instruction_sets.cpp @ONLY)
target_sources(mlpfleet PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/instruction_sets.cpp)

# When it allocates registers loop by loop, GCC 16 spills a vector in the innermost loop of some tiles.
set_property(SOURCE cpu/avx512.cpp TARGET_DIRECTORY mlpfleet APPEND PROPERTY COMPILE_OPTIONS
             $<$<CXX_COMPILER_ID:GNU>:-fira-region=one>)
