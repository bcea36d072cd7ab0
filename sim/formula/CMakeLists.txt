find_package(PkgConfig REQUIRED)
pkg_check_modules(muparser REQUIRED IMPORTED_TARGET muparser)
pkg_check_modules(sleef REQUIRED IMPORTED_TARGET GLOBAL sleef)

mlpfleet_module(sim_formula
  SOURCES compile.cpp elementary.cpp factors.cpp formula.cpp interval.cpp
  LIBRARIES PkgConfig::muparser PkgConfig::sleef)
target_compile_options(sim_formula PRIVATE -ftree-vectorize -fno-trapping-math)
